// Does the driver find code for this GPU among the image's targets, and which?
#include "squares.cuh"

Outcome check_kernel_image(const Device&) {
  Outcome outcome = check_squares();
  if (outcome.status != Status::passed) return outcome;
  cudaFuncAttributes loaded;
  must(cudaFuncGetAttributes(&loaded, square));
  // After JIT the binary's version is the GPU's own, for which the Makefile then lists no cubin.
  const std::string cubin = "sm_" + std::to_string(loaded.binaryVersion);
  bool native = false;
  for (const char* suffix : {":", "a:", "f:"}) native |= std::string(CUBINS).find(cubin + suffix) != std::string::npos;
  outcome.detail = native ? "loaded the " + cubin + " cubin" : "compiled the compute_" + std::to_string(loaded.ptxVersion) + " PTX";
  return outcome;
}
