# Code that lives in the user's job: no exceptions, no C++ library, and no exported name but those it means to.
add_library(perfcast_guest INTERFACE)
target_compile_options(perfcast_guest INTERFACE
  -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden -fasynchronous-unwind-tables)
target_link_options(perfcast_guest INTERFACE LINKER:--as-needed LINKER:-z,defs)
target_link_libraries(perfcast_guest INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
