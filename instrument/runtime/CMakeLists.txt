set(CMAKE_UNITY_BUILD OFF) # Its files define libc's and MPI's functions, each under declarations of its own.

# Code that lives in the user's job: no exceptions, no C++ library, and no exported name but those it means to.
add_library(perfcast_guest INTERFACE)
target_compile_options(perfcast_guest INTERFACE
  -fPIC -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden -fasynchronous-unwind-tables)
target_link_options(perfcast_guest INTERFACE LINKER:--as-needed LINKER:-z,defs)
target_link_libraries(perfcast_guest INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# The compilers link this archive into static programs, which cannot preload.
add_library(perfcast_recorder STATIC
  arena.cpp crash_guard.cpp journal.cpp launched_rank.cpp place_times.cpp recorder.cpp slots.cpp stacks.cpp step_mark.cpp
  system_adapter.cpp skip/agreement.cpp skip/holes.cpp skip/sampling.cpp skip/visits.cpp ../trace/writer.cpp)
target_link_libraries(perfcast_recorder PUBLIC perfcast_guest)
set_target_properties(perfcast_recorder PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_library(perfcast_runtime MODULE exec.cpp line_buffer.cpp meter_start.cpp python_host.cpp step_log.cpp sudden_exit.cpp
  ../trace/meter.cpp)
target_link_libraries(perfcast_runtime PRIVATE perfcast_recorder)
target_link_options(perfcast_runtime PRIVATE LINKER:-z,now) # No lazy binding in a crash handler.
install(TARGETS perfcast_recorder perfcast_runtime DESTINATION ${PERFCAST_LIBRARY_DIR})
add_subdirectory(cuda)
add_subdirectory(mpi)

# Only PAPI's header is needed here: the library is loaded at run time, on the nodes that have it.
find_path(PAPI_INCLUDE_DIR papi.h)
if(PERFCAST_WITH_PAPI AND PAPI_INCLUDE_DIR)
  target_sources(perfcast_runtime PRIVATE papi.cpp perf_events.cpp)
  target_include_directories(perfcast_runtime SYSTEM PRIVATE ${PAPI_INCLUDE_DIR})
endif()
