# `cudamatrix plan` shows what this means, and `cudamatrix build` builds it.
schema: 1
base: debian:trixie-slim
python: 3.12
archs: [sm_75, sm_80, sm_86, sm_89, sm_90, sm_100, sm_120]

images:
  - {cuda: 12.8, torch: 2.10.0}

# The GPUs that a release must pass on:
# runners:
#   - {labels: [self-hosted, h100], gpu: H100, driver: 580}
