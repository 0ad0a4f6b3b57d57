add_library(perfcast_compiler STATIC arguments.cpp)

foreach(name cc c++ mpicc mpicxx nvcc fortran mpifort)
  add_executable(perfcast-${name} main.cpp)
  target_link_libraries(perfcast-${name} PRIVATE perfcast_compiler)
  target_compile_definitions(perfcast-${name} PRIVATE
    PROGRAM_NAME="perfcast-${name}" LLVM_MAJOR="${LLVM_VERSION_MAJOR}" CLANG_FOLDER="${LLVM_TOOLS_BINARY_DIR}"
    LIBRARY_FOLDER="${PERFCAST_LIBRARY_DIR}")
  add_dependencies(perfcast-${name} perfcast_pass perfcast_recorder)
  install(TARGETS perfcast-${name})
endforeach()
