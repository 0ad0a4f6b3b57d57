add_library(perfcast_overlay MODULE
  admission.cpp child_environment.cpp copy_up.cpp entries.cpp listing.cpp place.cpp route.cpp scope.cpp
  scratch.cpp
  libc_attributes.cpp libc_entries.cpp libc_exec.cpp libc_listing.cpp libc_lookup.cpp libc_open.cpp
  libc_walk.cpp)
target_link_libraries(perfcast_overlay PRIVATE perfcast_guest)
# Fortified headers would define the functions that we define. dlopen needs its tail call in every build type.
target_compile_options(perfcast_overlay PRIVATE -U_FORTIFY_SOURCE -O2 -fno-delete-null-pointer-checks)
# Lazy binding would take kilobytes of a signal handler's stack.
target_link_options(perfcast_overlay PRIVATE LINKER:-z,now)
install(TARGETS perfcast_overlay LIBRARY DESTINATION ${PERFCAST_LIBRARY_DIR})
