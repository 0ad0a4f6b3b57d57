# The programs of ./dev gpu-check. Also a project of its own, for a machine with only nvcc, a C++ compiler and
# CMake: so they use no fmt, JSON, CLI11, GoogleTest or MPI. check.h says what each must do.
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(perfcast_gpu_check LANGUAGES C CXX)
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_STANDARD_REQUIRED ON)
  get_filename_component(root ../.. ABSOLUTE)
  include_directories(${root})
  set(PERFCAST_WITH_CUDA ON CACHE BOOL "Build the parts that use CUDA")
  include(${root}/workloads/device/cuda.cmake)
  string(APPEND CMAKE_CUDA_FLAGS " -lineinfo") # compute-sanitizer then names lines.

  # The libraries under test. In the main build they are there already.
  add_subdirectory(${root}/workloads/device device)
  add_subdirectory(${root}/workloads/cgc_svm/solver svm)
  add_subdirectory(${root}/workloads/bsp_density bsp_density)

  set(PERFCAST_LIBRARY_DIR lib)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
  find_package(Threads REQUIRED)
  add_subdirectory(${root}/instrument instrument EXCLUDE_FROM_ALL)
endif()

add_library(perfcast_gpu_check STATIC check.cpp)
target_link_libraries(perfcast_gpu_check PUBLIC perfcast_device)

# gpu_check(NAME SOURCES files... LIBRARIES targets...) builds gpu-checks/NAME. All that are there are run.
function(gpu_check name)
  cmake_parse_arguments(PARSE_ARGV 1 check "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${check_SOURCES})
  target_link_libraries(${name} PRIVATE perfcast_gpu_check ${check_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/gpu-checks)
endfunction()

add_library(perfcast_pretend_gpu STATIC pretend_gpu.cpp)
target_link_libraries(perfcast_pretend_gpu PUBLIC perfcast_svm)
gpu_check(svm_check SOURCES svm_check.cpp LIBRARIES perfcast_pretend_gpu)
gpu_check(bsp_check SOURCES bsp_check.cpp LIBRARIES perfcast_bsp)

if(TARGET perfcast_injection)
  add_subdirectory(mock)
  add_executable(known_work known_work.cu)
  target_link_libraries(known_work PRIVATE perfcast_cudart)
  gpu_check(recording_check SOURCES recording_check.cpp LIBRARIES perfcast_trace)
  target_compile_definitions(recording_check PRIVATE
    KNOWN_WORK="$<TARGET_FILE:known_work>" MOCK_JOB="$<TARGET_FILE:mock_job>"
    RUNTIME_LIBRARY="$<TARGET_FILE:perfcast_runtime>" INJECTION_LIBRARY="$<TARGET_FILE:perfcast_injection>")
  add_dependencies(recording_check known_work mock_job perfcast_runtime)
elseif(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  message(FATAL_ERROR "CUPTI's headers are missing, so the adapter cannot be checked; give -DCUPTI_INCLUDE_DIR=FOLDER")
endif()
