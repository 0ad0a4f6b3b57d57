# It needs only the standard library, threads, OpenBLAS and CUDA, so that tests/gpu builds on a bare GPU machine.
find_library(OPENBLAS_LIBRARY NAMES openblas libopenblas.so.0 NAMES_PER_DIR)
if(NOT OPENBLAS_LIBRARY)
  message(FATAL_ERROR "cgc-svm needs OpenBLAS: install libopenblas-dev, or bring it with ./dev gpu-check --pack")
endif()
add_library(perfcast_svm STATIC
  blas.cpp cholesky.cpp cpu_device.cpp factor.cpp hardware.cpp interior_point.cpp lane.cpp low_rank.cpp
  made_samples.cpp model.cpp newton_system.cpp pivots.cpp plan.cpp rows.cpp training.cpp)
target_link_libraries(perfcast_svm PUBLIC perfcast_device ${OPENBLAS_LIBRARY})
# At -O2 GCC leaves loops of unknown length scalar.
target_compile_options(perfcast_svm PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O3>)
if(PERFCAST_WITH_CUDA)
  target_sources(perfcast_svm PRIVATE cublas.cpp cuda_device.cpp cuda_kernels.cu)
  target_link_libraries(perfcast_svm PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(perfcast_svm PRIVATE CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
endif()
