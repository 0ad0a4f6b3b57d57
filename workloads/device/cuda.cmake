# The option PERFCAST_WITH_CUDA, for the top folder of each project. Where it is on, .cu files compile, and a
# target that links perfcast_cudart has CUDA's runtime and the macro PERFCAST_WITH_CUDA.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # From the oldest that CUDA 13 knows. A driver that is older than the toolkit cannot compile PTX, which serves newer cards.
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures, such as 90 or native")
endif()
if(NOT DEFINED PERFCAST_WITH_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
    string(REGEX MATCH "release ([0-9]+)" nvcc_version "${nvcc_version}")
    if(CMAKE_MATCH_1 GREATER_EQUAL 12) # the first with C++20
      set(nvcc_is_usable ON)
    endif()
  endif()
endif()
option(PERFCAST_WITH_CUDA "Build the parts that use CUDA" ${nvcc_is_usable})
if(NOT PERFCAST_WITH_CUDA)
  return()
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake knows it from 3.25.2.
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
string(APPEND CMAKE_CUDA_FLAGS " -Xcompiler=-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers")
if(PERFCAST_WERROR)
  string(APPEND CMAKE_CUDA_FLAGS " -Xcompiler=-Werror")
endif()

# The static runtime opens the driver on first use, so a program also starts on a machine that has none.
add_library(perfcast_cudart INTERFACE)
target_link_libraries(perfcast_cudart INTERFACE CUDA::cudart_static)
target_compile_definitions(perfcast_cudart INTERFACE PERFCAST_WITH_CUDA)
