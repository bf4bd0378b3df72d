// Opens the GPU, and knows what it can do.
#include <dlfcn.h>

#include <cstdio>

#include "json.h"
#include "probe.h"

namespace {

struct Feature {
  const char* name;
  int first, last;
};

// A test holds this against the model's features.toml.
constexpr int onwards = 9999;
constexpr Feature features[] = {
    {"bf16", 80, onwards}, {"tf32", 80, onwards}, {"fp8", 89, onwards},  {"tma", 90, onwards},
    {"wgmma", 90, 90},     {"fp4", 100, onwards}, {"tcgen05", 100, 110},
};

std::string level_text(int level) { return std::to_string(level / 1000) + "." + std::to_string(level % 1000 / 10); }

std::string driver_version() {
  char version[80] = "";
  if (FILE* file = std::fopen("/sys/module/nvidia/version", "r")) {
    const bool read = std::fscanf(file, "%79s", version) == 1;
    std::fclose(file);
    if (read) return version;
  }
  if (void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
    const auto init = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"));
    const auto get = reinterpret_cast<int (*)(char*, unsigned)>(dlsym(nvml, "nvmlSystemGetDriverVersion"));
    if (init && get && init() == 0) get(version, sizeof version);
  }
  return version;
}

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    char byte[4];
    const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    std::snprintf(byte, sizeof byte, dash ? "-%02x" : "%02x", static_cast<unsigned char>(uuid.bytes[i]));
    text += byte;
  }
  return text;
}

}  // namespace

Outcome open_device(int index, Device& device) {
  device.index = index;
  device.driver = driver_version();
  cudaDriverGetVersion(&device.driver_cuda);
  const std::string versions = "CUDA " + level_text(CUDART_VERSION) + " on " +
                               (device.driver_cuda ? "a driver for " + level_text(device.driver_cuda) : "no driver");
  try {
    int count;
    cudaDeviceProp properties;
    must(cudaGetDeviceCount(&count));
    must(cudaGetDeviceProperties(&properties, index));
    device.name = properties.name;
    device.uuid = uuid_text(properties.uuid);
    device.capability = properties.major * 10 + properties.minor;
    must(cudaSetDevice(index));
    must(cudaMemGetInfo(&device.free_bytes, &device.total_bytes));
  } catch (const CudaFailure& failure) {
    return {Status::failed, versions + ": " + cudaGetErrorString(failure.error), failure.error};
  }
  const bool older = device.driver_cuda < CUDART_VERSION;
  return {Status::passed, versions + (older ? ", by minor-version compatibility" : "")};
}

bool is_feature(const std::string& name) {
  for (const Feature& feature : features)
    if (name == feature.name) return true;
  return false;
}

bool has_feature(int capability, const std::string& name) {
  for (const Feature& feature : features)
    if (name == feature.name) return feature.first <= capability && capability <= feature.last;
  return false;
}

std::string features_json(int capability) {
  Json json;
  for (const Feature& feature : features) json.flag(feature.name, has_feature(capability, feature.name));
  return json.str();
}

std::string capability_text(int capability) {
  return std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

std::string device_json(const Device& device) {
  return Json()
      .text("name", device.name)
      .text("uuid", device.uuid)
      .text("capability", device.capability ? capability_text(device.capability) : "")
      .text("driver", device.driver)
      .text("driver_cuda", device.driver_cuda ? level_text(device.driver_cuda) : "")
      .text("runtime_cuda", level_text(CUDART_VERSION))
      .number("free_mib", device.free_bytes >> 20)
      .number("total_mib", device.total_bytes >> 20)
      .raw("features", features_json(device.capability))
      .str();
}
