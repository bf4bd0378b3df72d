# yaml-language-server: $schema=docs/matrix.schema.json
schema: 1
base: debian:trixie-slim
python: 3.12
archs: [sm_75, sm_80, sm_86, sm_89, sm_90, sm_100, sm_120]

images:
  - {cuda: 12.4, cudnn: 9.1, torch: 2.6.0}
  - {cuda: 12.6, torch: 2.7.1}
  - {cuda: 12.8, torch: 2.10.0, flavor: [runtime, devel]}
  - {cuda: 13.0, torch: 2.14.1, flavor: [runtime, devel]}
  - {cuda: 13.2, torch: 2.16.0}
  - {cuda: 12.9, cudnn: 9.10}

# The GPUs that a release must pass on. List your own here: docs/ci.md shows how.
runners:
  - {labels: [self-hosted, h100], gpu: H100, driver: 580}
