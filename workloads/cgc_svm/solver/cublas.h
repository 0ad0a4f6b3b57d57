// cuBLAS, opened on first use. Linked, its 500 MB would have to be on every node, even for --device cpu.
#pragma once

#include <cublas_v2.h>

namespace perfcast::workloads::svm {

struct Cublas {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasDestroy_v2) destroy;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasGetStatusString) status_string;
  decltype(&cublasDgemm_v2) gemm;
  decltype(&cublasDgemv_v2) gemv;
  decltype(&cublasDsyrk_v2) syrk;
  decltype(&cublasDtrsm_v2) trsm;
};

// Throws Error if the library is missing.
const Cublas& cublas();
// As check_cuda.
void check_cublas(cublasStatus_t status, const char* call);

}  // namespace perfcast::workloads::svm
