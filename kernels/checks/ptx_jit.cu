// A module with PTX alone, which the driver has to compile.
#include "squares.cuh"

Outcome check_ptx_jit(const Device& device) {
  try {
    return check_squares();
  } catch (const CudaFailure& failure) {
    if (failure.error != cudaErrorUnsupportedPtxVersion || device.driver_cuda >= CUDART_VERSION) throw;
    return {Status::skipped, "the expected limit: minor-version compatibility does not cover PTX", failure.error};
  }
}
