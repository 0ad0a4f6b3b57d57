find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # The code includes what Debian's fmt 9 asks for. Later ones took format() out of core.h, and join() out of format.h.
  target_compile_options(fmt::fmt INTERFACE "SHELL:-include fmt/format.h" "SHELL:-include fmt/ranges.h")
endif()
