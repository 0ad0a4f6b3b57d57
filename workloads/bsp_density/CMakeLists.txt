# The core needs only the standard library, threads and CUDA, so that tests/gpu builds it on a bare GPU machine.
add_library(perfcast_bsp STATIC
  axis_map.cpp bit_planes.cpp boxes.cpp counter.cpp cpu_device.cpp density.cpp forest.cpp mixture.cpp regions.cpp
  sampler.cpp team.cpp ties.cpp)
target_link_libraries(perfcast_bsp PUBLIC perfcast_device)
if(PERFCAST_WITH_CUDA)
  target_sources(perfcast_bsp PRIVATE cuda_device.cu)
endif()

if(TARGET perfcast_workloads)
  add_library(perfcast_point_file STATIC point_file.cpp)
  target_link_libraries(perfcast_point_file PUBLIC perfcast_bsp perfcast_workloads perfcast_base_table)
  add_executable(bsp-density main.cpp options.cpp report.cpp)
  target_link_libraries(bsp-density PRIVATE perfcast_point_file)
  install(TARGETS bsp-density)
endif()
