# It needs only the standard library, threads and CUDA, so that tests/gpu builds on a bare GPU machine.
find_package(Threads REQUIRED)
add_library(perfcast_device STATIC gpus.cpp thread_team.cpp)
target_link_libraries(perfcast_device PUBLIC Threads::Threads)
if(PERFCAST_WITH_CUDA)
  target_sources(perfcast_device PRIVATE cuda_handles.cpp)
  target_link_libraries(perfcast_device PUBLIC perfcast_cudart)
endif()
