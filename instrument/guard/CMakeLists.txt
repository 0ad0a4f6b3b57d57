add_library(perfcast_guard_system STATIC invocation.cpp proc.cpp scratch.cpp system.cpp)

add_library(perfcast_guard_files STATIC
  files/copy.cpp files/copy_up.cpp files/entries.cpp files/layer.cpp files/listing.cpp files/mounts.cpp
  files/node_folder.cpp files/place.cpp files/route.cpp files/view.cpp)
target_link_libraries(perfcast_guard_files PUBLIC perfcast_guard_system)

add_library(perfcast_guard_tracing STATIC
  tracing/call.cpp tracing/delays.cpp tracing/failures.cpp tracing/filter.cpp tracing/processes.cpp tracing/tracee.cpp)
target_link_libraries(perfcast_guard_tracing PUBLIC perfcast_guard_system)

add_library(perfcast_guard_commands STATIC
  commands/daemons.cpp commands/environment.cpp commands/programs.cpp commands/srun.cpp ../trace/srun_options.cpp)
target_link_libraries(perfcast_guard_commands PUBLIC perfcast_guard_system)

add_library(perfcast_guard_script STATIC script/false_reads.cpp script/series.cpp script/steps.cpp)
target_link_libraries(perfcast_guard_script PUBLIC perfcast_guard_files perfcast_guard_tracing)

add_library(perfcast_guard_calls STATIC
  calls/attributes.cpp calls/exec.cpp calls/ipc.cpp calls/membership.cpp calls/memory_habits.cpp calls/network.cpp calls/outsiders.cpp
  calls/readers.cpp calls/reading.cpp calls/sockets.cpp calls/writing.cpp)
target_link_libraries(perfcast_guard_calls PUBLIC perfcast_guard_commands perfcast_guard_script)

add_executable(perfcast-guard in_place.cpp janitor.cpp main.cpp signals.cpp start.cpp supervisor.cpp tracer.cpp
  ../trace/meter.cpp)
target_link_libraries(perfcast-guard PRIVATE perfcast_guard_calls)
set_target_properties(perfcast-guard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS perfcast-guard DESTINATION ${PERFCAST_LIBRARY_DIR})

# A launcher starts it with the job's LD_PRELOAD and LD_LIBRARY_PATH, whose libraries must not run unguarded.
include(CheckLinkerFlag)
check_linker_flag(CXX -static PERFCAST_CAN_LINK_STATICALLY)
if(PERFCAST_CAN_LINK_STATICALLY)
  target_link_options(perfcast-guard PRIVATE -static)
  set_target_properties(perfcast-guard PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH_USE_LINK_PATH OFF)
endif()
