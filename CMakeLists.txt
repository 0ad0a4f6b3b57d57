cmake_minimum_required(VERSION 3.22)
project(perfcast VERSION 0.1.0 LANGUAGES C CXX)

option(PERFCAST_WITH_LLVM "Build the LLVM pass and the drop-in compilers" ON)
option(PERFCAST_WITH_PAPI "Read counters through PAPI" ON)
option(PERFCAST_WITH_WORKLOADS "Build the subject programs" ON)
option(PERFCAST_WITH_TESTS "Build the tests and benchmarks" ON)
option(PERFCAST_WERROR "Treat warnings as errors" OFF)
set(PERFCAST_LLVM_VERSION 19 CACHE STRING "Major version of LLVM and Clang")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PERFCAST_WERROR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC 12 warns inside std::string's own operator+.
endif()
include_directories(${PROJECT_SOURCE_DIR})

# The build tree has the layout of an installation, so programs find their parts the same way in both.
set(PERFCAST_LIBRARY_DIR lib/perfcast)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PERFCAST_LIBRARY_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(base)
add_subdirectory(instrument)
add_subdirectory(models)

if(PERFCAST_WITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
