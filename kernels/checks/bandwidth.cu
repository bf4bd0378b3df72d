// Memory bandwidth beside the card's peak. The copy is checked; its speed is a figure and no gate.
#include "support.cuh"

static __global__ void copy_words(const float4* from, float4* to) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

Outcome check_bandwidth(const Device& device) {
  constexpr size_t bytes = 256 << 20, sample = 1 << 16, threads = 256, rounds = 10;  // far beyond any L2 cache
  if (device.free_bytes < 3 * bytes) return {Status::skipped, "too little free memory to measure"};
  DeviceArray<float> from(bytes / sizeof(float)), to(bytes / sizeof(float));
  const size_t tail = bytes / sizeof(float) - sample;
  const std::vector<float> expected = test_values(sample, 13);
  must(cudaMemcpy(from.get() + tail, expected.data(), sample * sizeof(float), cudaMemcpyHostToDevice));

  const auto copy = [&] {
    for (size_t round = 0; round < rounds; ++round)
      copy_words<<<bytes / sizeof(float4) / threads, threads>>>(reinterpret_cast<float4*>(from.get()),
                                                                reinterpret_cast<float4*>(to.get()));
  };
  milliseconds_of(copy);
  const double gb_per_s = 2.0 * bytes * rounds / milliseconds_of(copy) / 1e6;

  std::vector<float> found(sample);
  must(cudaMemcpy(found.data(), to.get() + tail, sample * sizeof(float), cudaMemcpyDeviceToHost));
  int kilohertz = 0, bus_bits = 0;
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device.index);
  cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, device.index);
  cudaGetLastError();  // integrated GPUs may not tell
  Outcome outcome = compare(found, expected);
  outcome.figures = {{"gb_per_s", gb_per_s}, {"peak_gb_per_s", 2.0 * kilohertz * bus_bits / 8e6}, {"free_mib", device.free_bytes >> 20}};
  return outcome;
}
