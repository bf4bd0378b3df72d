#include <ATen/cuda/CUDAContext.h>
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAException.h>
#include <torch/library.h>

__global__ void scale_rows(const float* matrix, const float* factors, float* result, int64_t columns) {
  const int64_t row = blockIdx.x * columns;
  for (int64_t column = threadIdx.x; column < columns; column += blockDim.x)
    result[row + column] = matrix[row + column] * factors[blockIdx.x];
}

at::Tensor scale(const at::Tensor& matrix, const at::Tensor& factors) {
  TORCH_CHECK(matrix.is_cuda() && factors.is_cuda() && matrix.is_contiguous() && factors.is_contiguous());
  TORCH_CHECK(matrix.dim() == 2 && factors.numel() == matrix.size(0), "one factor for each row");
  at::Tensor result = at::empty_like(matrix);
  scale_rows<<<matrix.size(0), 128, 0, at::cuda::getCurrentCUDAStream()>>>(
      matrix.const_data_ptr<float>(), factors.const_data_ptr<float>(), result.mutable_data_ptr<float>(), matrix.size(1));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return result;
}

TORCH_LIBRARY(rowscale, library) { library.def("scale", scale); }
