// Guard mode: may this container start its work on this GPU? Quick, and it provokes no fault.
#include <cstdlib>

#include "json.h"
#include "probe.h"

namespace {

struct Refusal {
  ExitCode code;
  Cause cause;
  std::string reason;
};

// The probe's own PTX may run where the image's torch does not, so the image lists the GPUs it fails on.
bool image_fails_on(int capability) {
  const char* listed = std::getenv("CUDAMATRIX_FAILS_ON");
  return listed && (" " + std::string(listed) + " ").find(" sm_" + std::to_string(capability) + " ") != std::string::npos;
}

Refusal examine(const Options& options, Device& device) {
  const Outcome opened = open_device(options.device, device);
  if (opened.status == Status::failed) return {host_unable, cause_of(opened.error, device), opened.detail};

  const std::string gpu = device.name + " (capability " + capability_text(device.capability) + ")";
  if (image_fails_on(device.capability))
    return {check_failed, cause_of(cudaErrorNoKernelImageForDevice, device), "this image's libraries have no code for " + gpu};
  for (const std::string& feature : options.required)
    if (!has_feature(device.capability, feature))
      return {check_failed,
              {feature == "fp8" ? "fp8-unsupported" : "arch-not-in-binary",
               "run on a GPU that has it, or choose another kernel by the features in this command's JSON"},
              gpu + " has no " + feature};

  const Outcome launched = run_check({"kernel-image", check_kernel_image, nullptr}, device, options);
  if (launched.status == Status::failed) return {check_failed, cause_of(launched.error, device), launched.detail};
  return {all_well, {}, ""};
}

void print(const Refusal& refusal, const Device& device, const Options& options) {
  if (refusal.code != all_well)
    std::fprintf(stderr, "cudamatrix-probe: %s\n  cause: %s\n  fix: %s\n", refusal.reason.c_str(),
                 refusal.cause.id ? refusal.cause.id : "unknown", refusal.cause.fix);
  if (options.command) return;  // standard output belongs to the command
  Json()
      .flag("ok", refusal.code == all_well)
      .text("cause", refusal.cause.id)
      .text("reason", refusal.reason)
      .text("fix", refusal.cause.fix)
      .raw("device", device_json(device))
      .print();
}

}  // namespace

ExitCode guard(const Options& options) {
  const Supervised run = supervise(options.timeout_seconds, [&](const Report& report) {
    Device device;
    const Refusal refusal = examine(options, device);
    print(refusal, device, options);
    report(refusal.code);
  });
  if (!run.steps.empty()) return run.steps.front();
  print({host_unable, cause_of(cudaErrorUnknown, {}), "the GPU did not answer: " + run.accident}, {}, options);
  return host_unable;
}
