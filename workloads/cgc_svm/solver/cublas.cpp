#include "workloads/cgc_svm/solver/cublas.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "base/error.h"

namespace perfcast::workloads::svm {
namespace {

Cublas load_cublas() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  const char* fix = "add the CUDA toolkit's lib64 to LD_LIBRARY_PATH, or use --device cpu";
  void* library = dlopen(name.c_str(), RTLD_NOW);  // It stays open until the program ends.
  if (!library) library = dlopen((CUDA_LIBRARY_FOLDER "/" + name).c_str(), RTLD_NOW);
  if (!library) throw base::Error(std::string("no cuBLAS: ") + dlerror(), fix);
  const auto find = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    if (!function) throw base::Error(name + " lacks " + symbol, fix);
  };
  Cublas found{};
  find(found.create, "cublasCreate_v2");
  find(found.destroy, "cublasDestroy_v2");
  find(found.set_stream, "cublasSetStream_v2");
  find(found.status_string, "cublasGetStatusString");
  find(found.gemm, "cublasDgemm_v2");
  find(found.gemv, "cublasDgemv_v2");
  find(found.syrk, "cublasDsyrk_v2");
  find(found.trsm, "cublasDtrsm_v2");
  return found;
}

}  // namespace

const Cublas& cublas() {
  static const Cublas loaded = load_cublas();
  return loaded;
}

void check_cublas(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(call) + ": " + cublas().status_string(status));
}

}  // namespace perfcast::workloads::svm
