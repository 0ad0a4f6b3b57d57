# A driver, a CUPTI and a job that need no GPU, all in the build's folder mock-cuda.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/mock-cuda)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/mock-cuda)

add_library(mock_driver SHARED driver.c)
target_link_libraries(mock_driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_library(mock_cupti SHARED cupti.c)
target_link_libraries(mock_cupti PRIVATE mock_driver perfcast_cupti_headers Threads::Threads)
set_target_properties(mock_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR})

add_library(mock_nvml SHARED nvml.c)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

add_library(mock_profiler MODULE profiler.c)
target_link_libraries(mock_profiler PRIVATE mock_cupti perfcast_cupti_headers)

add_executable(mock_job job.c)
target_link_libraries(mock_job PRIVATE perfcast_cupti_headers ${CMAKE_DL_LIBS})
add_dependencies(mock_job mock_cupti mock_nvml mock_profiler)
