// Checked CUDA calls, and owners of memory, streams and events. Only for a build with CUDA.
// Each owner belongs to the GPU that was current (use_gpu) when it was made.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace perfcast::workloads {

// Throws std::runtime_error, which ends all ranks: only this one may have met the fault.
// After a launch, give it cudaGetLastError().
void check_cuda(cudaError_t status, const char* call);

// CUDA keeps the current GPU for each thread.
void use_gpu(int id);
size_t free_gpu_bytes();

struct ReleaseCuda {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};
struct FreeOnGpu {
  void operator()(void* memory) const { cudaFree(memory); }
};
struct FreePageLocked {
  void operator()(void* memory) const { cudaFreeHost(memory); }
};

using CudaStream = std::unique_ptr<CUstream_st, ReleaseCuda>;
using CudaEvent = std::unique_ptr<CUevent_st, ReleaseCuda>;
template <typename T>
using GpuArray = std::unique_ptr<T, FreeOnGpu>;
template <typename T>
using PageLockedArray = std::unique_ptr<T, FreePageLocked>;

// It does not wait for the default stream, nor that for it: give every copy and memset a stream.
CudaStream make_stream();

void* allocate_on_gpu(size_t bytes);
// Every GPU can copy it asynchronously, and a kernel can read it in place through the same pointer.
void* allocate_page_locked(size_t bytes);

// Neither is initialised.
template <typename T>
GpuArray<T> make_gpu_array(size_t count) {
  return GpuArray<T>(static_cast<T*>(allocate_on_gpu(count * sizeof(T))));
}
template <typename T>
PageLockedArray<T> make_page_locked_array(size_t count) {
  return PageLockedArray<T>(static_cast<T*>(allocate_page_locked(count * sizeof(T))));
}

// Queues a copy in any direction.
template <typename T>
void copy_async(T* to, const T* from, size_t count, cudaStream_t stream) {
  if (count == 0) return;
  check_cuda(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream), "cudaMemcpyAsync");
}

void wait_for(cudaStream_t stream);

}  // namespace perfcast::workloads
