// Control: a module with one cubin and no PTX. The Makefile builds it twice, each time under another name.
static __global__ void never_runs() {}

cudaError_t LAUNCH() {
  never_runs<<<1, 1>>>();
  return cudaGetLastError();
}
