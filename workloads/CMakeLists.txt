# Also a project of its own, to build the workloads with another compiler:
#   cmake -S workloads -B DIR -DCMAKE_CXX_COMPILER=perfcast-c++
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(perfcast_workloads LANGUAGES CXX)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_STANDARD_REQUIRED ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
  include_directories(${root})
  find_package(PkgConfig REQUIRED)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  foreach(module fmt library unity)
    include(${root}/cmake/${module}.cmake)
  endforeach()
  include(device/cuda.cmake)
  add_subdirectory(${root}/base base EXCLUDE_FROM_ALL)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# What the workloads share.
add_library(perfcast_workloads STATIC
  distributed/checkpoint.cpp distributed/checkpoint_manifest.cpp distributed/exchange.cpp distributed/map_reduce.cpp
  distributed/matrix.cpp distributed/mpi_ranks.cpp distributed/numbering.cpp distributed/partition.cpp
  distributed/stream.cpp
  program/binary_file.cpp program/flags.cpp program/ids.cpp program/output.cpp program/output_file.cpp
  program/world.cpp)
target_link_libraries(perfcast_workloads PUBLIC perfcast_base MPI::MPI_CXX nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 ZLIB::ZLIB)
target_compile_definitions(perfcast_workloads PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# It runs once, and optimising CLI11 would take most of the build's time.
set_source_files_properties(program/flags.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(heat heat/heat.cpp)

add_subdirectory(device)
add_subdirectory(bsp_density)
add_subdirectory(libsvm)
add_subdirectory(cgc_svm)
add_subdirectory(pagerank)
add_subdirectory(paramserver)
add_subdirectory(splz)
