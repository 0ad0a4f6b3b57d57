# Clang supplies LLVM's symbols when it loads the plugin.
add_library(perfcast_pass MODULE
  choose.cpp choose_values.cpp clocks.cpp counters.cpp counting.cpp exits.cpp fortran.cpp frames.cpp loop_shape.cpp
  lower.cpp naming.cpp origin.cpp plugin.cpp route.cpp sites.cpp slots.cpp stubs.cpp trips.cpp
  skip/checks.cpp skip/chunks.cpp skip/countdown.cpp skip/outline.cpp skip/periods.cpp skip/table.cpp
  skip/traits.cpp skip/triggers.cpp)
target_include_directories(perfcast_pass SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(perfcast_pass PRIVATE -O1 -fno-exceptions -fno-rtti -fvisibility-inlines-hidden)
install(TARGETS perfcast_pass DESTINATION ${PERFCAST_LIBRARY_DIR})
