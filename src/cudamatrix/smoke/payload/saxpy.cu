// Compiled and run inside a devel image.
#include <cstdio>

constexpr int count = 1024;
__managed__ float x[count], y[count];

__global__ void saxpy(float a) { y[threadIdx.x] += a * x[threadIdx.x]; }

int main() {
  cudaError_t error = cudaFree(nullptr);  // managed variables exist only once the module has loaded
  cudaFuncAttributes loaded;
  if (!error) error = cudaFuncGetAttributes(&loaded, saxpy);
  if (!error) {
    for (int i = 0; i < count; ++i) x[i] = i, y[i] = count - i;
    saxpy<<<1, count>>>(3);
    error = cudaDeviceSynchronize();
  }
  if (error) return std::printf("CUDA error: %s\n", cudaGetErrorString(error)), 1;
  for (int i = 0; i < count; ++i)
    if (y[i] != count + 2 * i) return std::printf("value %d is wrong\n", i), 1;
  std::printf("compiled a kernel; %d values match\n", count);
}
