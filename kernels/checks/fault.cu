// Control: a barrier for a number of threads that is no multiple of the warp size is an illegal instruction.
// `trap` would not do: it gives 719.
#include "support.cuh"

static __global__ void misuse_barrier(int threads) { asm volatile("bar.sync 1, %0;" ::"r"(threads)); }

Outcome control_illegal_instruction(const Device&) {
  misuse_barrier<<<1, 64>>>(33);
  const cudaError_t error = finish();
  if (error == cudaErrorIllegalInstruction) return {Status::passed, "a deliberate fault was caught", error};
  return {Status::failed, std::string("a deliberate fault should give 715, and gave: ") + cudaGetErrorString(error), error};
}
