// The checks that are compiled for all of the image's targets. As one unit, because nvcc reads
// CUDA's headers again for every unit and target, and that is most of the time it takes.
#include "checks/bandwidth.cu"
#include "checks/fault.cu"
#include "checks/fp8.cu"
#include "checks/kernel_image.cu"
#include "checks/tensor_cores.cu"
#include "checks/tma.cu"
#include "checks/vector_add.cu"
#include "checks/warp.cu"
