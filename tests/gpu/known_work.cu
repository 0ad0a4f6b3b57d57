// A program whose launches and copies are known, for recording_check: known_work [100 reset|exit], or
// known_work NANOSECONDS LAUNCHES
//
// The second form launches only kernels of that length, and prints the seconds that they took.
#include <cuda_runtime.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace known {

template <typename T>
__global__ void scale(T* values) {
  values[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x] *= 2;
}

__global__ void in_graph(float* values) { values[threadIdx.x] += 1; }

__device__ uint64_t now_ns() {
  uint64_t ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__global__ void spin(uint64_t ns) {
  for (const uint64_t start = now_ns(); now_ns() - start < ns;) {
  }
}

void require(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "known_work: %s\n", cudaGetErrorString(result));
  std::exit(3);
}

void replay_graph(float* device, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  in_graph<<<1, 32, 0, stream>>>(device);
  require(cudaStreamEndCapture(stream, &graph));
  require(cudaGraphInstantiate(&ready, graph, 0));
  for (int i = 0; i < 7; ++i) require(cudaGraphLaunch(ready, stream));
  require(cudaStreamSynchronize(stream));
}

void do_known_work(bool resets) {
  static float host[1024];
  float* device = nullptr;
  require(cudaMalloc(&device, sizeof host));
  require(cudaMemcpy(device, host, 4096, cudaMemcpyHostToDevice));
  require(cudaMemcpy(device + 512, device, 2048, cudaMemcpyDeviceToDevice));
  for (int step = 0; step < 100; ++step) {
    scale<<<dim3(4, 2), 64>>>(device);
    if (step % 10 == 0) require(cudaMemcpy(host, device, 1024, cudaMemcpyDeviceToHost));
    usleep(20000);  // Snapshots are further apart once CUDA has been slow to start.
  }
  cudaStream_t streams[2] = {};
  for (cudaStream_t& stream : streams) require(cudaStreamCreate(&stream));
  replay_graph(device, streams[0]);
  for (cudaStream_t stream : streams) spin<<<1, 1, 0, stream>>>(20'000'000);
  require(cudaDeviceSynchronize());
  if (resets) require(cudaDeviceReset());
}

double seconds_of_launches(uint64_t ns, int launches) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) spin<<<1, 1>>>(ns);
  require(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace known

int main(int argc, char** argv) {
  if (argc < 3 || std::atoi(argv[2]) == 0) {
    known::do_known_work(argc < 3 || argv[2][0] == 'r');
    return 0;
  }
  known::seconds_of_launches(0, 1);  // Starts CUDA and loads the kernel.
  std::printf("%.9f\n", known::seconds_of_launches(std::strtoull(argv[1], nullptr, 10), std::atoi(argv[2])));
}
