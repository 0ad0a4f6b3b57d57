#include <cstdio>
#include <cstdlib>

__global__ void scale(float* values, int n) {
  for (int i = threadIdx.x; i < n; i += 32) values[i] *= 2;
}

int main(int, char** argv) {
  const int steps = atoi(argv[1]);
  float* values = nullptr;
  if (steps > 0 && cudaMalloc(&values, 400) != cudaSuccess) puts("no device");
  for (int step = 0; step < steps; step++) {
    scale<<<4, 32>>>(values, 100);
    if (step % 2 == 0) for (volatile int k = 0; k < 3; k = k + 1) puts("even");
  }
}
