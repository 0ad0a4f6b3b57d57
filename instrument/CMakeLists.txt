add_library(perfcast_trace STATIC trace/meter.cpp trace/reader.cpp trace/srun_options.cpp trace/view.cpp trace/writer.cpp)
# The guard has its own copy, which a test links beside this library.
set_source_files_properties(trace/srun_options.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(guard)
add_subdirectory(runtime)
if(PERFCAST_WITH_PYTHON)
  add_subdirectory(python)
endif()

if(PERFCAST_WITH_LLVM)
  # LLVM's package accepts only its own minor version, which has been 1 since LLVM 18.
  find_package(LLVM ${PERFCAST_LLVM_VERSION}.1 REQUIRED CONFIG HINTS /usr/lib/llvm-${PERFCAST_LLVM_VERSION})
  add_subdirectory(pass)
  add_subdirectory(compiler)
endif()
