#include "workloads/device/cuda_handles.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace perfcast::workloads {

void check_cuda(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

void use_gpu(int id) { check_cuda(cudaSetDevice(id), "cudaSetDevice"); }

size_t free_gpu_bytes() {
  size_t free_bytes = 0;
  size_t all_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &all_bytes), "cudaMemGetInfo");
  return free_bytes;
}

CudaStream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return CudaStream(stream);
}

void* allocate_on_gpu(size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, std::max<size_t>(bytes, 1)), "cudaMalloc");
  return memory;
}

void* allocate_page_locked(size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, std::max<size_t>(bytes, 1), cudaHostAllocPortable | cudaHostAllocMapped),
             "cudaHostAlloc");
  return memory;
}

void wait_for(cudaStream_t stream) { check_cuda(cudaStreamSynchronize(stream), "cudaStreamSynchronize"); }

}  // namespace perfcast::workloads
