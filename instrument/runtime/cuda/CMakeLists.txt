target_sources(perfcast_runtime PRIVATE absence.cpp driver_lookup.cpp)
# dlopen needs its tail call in every build type.
set_source_files_properties(driver_lookup.cpp TARGET_DIRECTORY perfcast_runtime
  PROPERTIES COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-delete-null-pointer-checks")

# Only CUPTI's headers are needed here: the library is loaded at run time, on the nodes that have it.
if(PERFCAST_WITH_CUDA)
  get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
  find_path(CUPTI_INCLUDE_DIR cupti_activity.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/extras/CUPTI/include)
endif()
if(NOT PERFCAST_WITH_CUDA OR NOT CUPTI_INCLUDE_DIR)
  return()
endif()
add_library(perfcast_cupti_headers INTERFACE)
target_include_directories(perfcast_cupti_headers SYSTEM INTERFACE ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(perfcast_cupti_headers INTERFACE
  CUDA_MAJOR="${CUDAToolkit_VERSION_MAJOR}" CUDA_FOLDER="${toolkit}")
target_sources(perfcast_runtime PRIVATE buffers.cpp cupti.cpp cupti_library.cpp devices.cpp other_client.cpp totals.cpp)
target_link_libraries(perfcast_runtime PRIVATE perfcast_cupti_headers)

add_library(perfcast_injection MODULE injection.cpp)
target_link_libraries(perfcast_injection PRIVATE perfcast_guest)
add_dependencies(perfcast_runtime perfcast_injection)
install(TARGETS perfcast_injection DESTINATION ${PERFCAST_LIBRARY_DIR})
