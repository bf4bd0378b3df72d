// From an error to its cause. The ids are those of docs/troubleshooting.md.
#include <unistd.h>

#include "probe.h"

Cause cause_of(cudaError_t error, const Device& device) {
  const Cause no_gpu = {"no-gpu-in-container", "start the container with --gpus all or --device nvidia.com/gpu=all"};
  switch (error) {
    case cudaErrorInsufficientDriver:
      if (device.driver_cuda == 0) return no_gpu;
      return {"driver-too-old", "upgrade the host's driver, or use an image with an older CUDA major"};
    case cudaErrorNoDevice:
      if (access("/dev/nvidiactl", F_OK) == 0 && access("/dev/nvidiactl", R_OK | W_OK) != 0)
        return {"device-permission", "give the container's user the group that owns /dev/nvidia* (--group-add)"};
      return no_gpu;
    case cudaErrorStubLibrary:
      return {"driver-library-mismatch", "take the stubs folder off LD_LIBRARY_PATH and ld.so.conf"};
    case cudaErrorSystemDriverMismatch:
      return {"driver-library-mismatch", "remove the image's own libcuda, or reboot the host if its driver was upgraded"};
    case cudaErrorCompatNotSupportedOnDevice:
      return {"forward-compat-unsupported", "remove cuda-compat from the image, or upgrade the host's driver"};
    case cudaErrorSystemNotReady:
      return {"fabric-manager", "start nvidia-fabricmanager on the host, at the same version as the driver"};
    case cudaErrorMemoryAllocation:
      return {"out-of-memory", "free the GPU: nvidia-smi lists the processes that hold its memory"};
    case cudaErrorNoKernelImageForDevice:
      return {"arch-not-in-binary", "use an image built for this GPU: `cudamatrix check --gpu NAME` names one"};
    case cudaErrorUnsupportedPtxVersion:
      return {"ptx-too-new", "add this GPU to the image's archs, or upgrade the host's driver"};
    case cudaErrorIllegalInstruction:
      return {"illegal-instruction", "rebuild for this exact GPU; if the same image passes on its twin, suspect the card"};
    default:
      return {nullptr, "run `cudamatrix doctor` on the host"};
  }
}
