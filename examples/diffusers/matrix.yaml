# A check of your own: a Stable Diffusion 3 transformer whose weights are stored in FP8.
images:
  - name: diffusers
    cuda: 13.0
    torch: 2.11.0
    pip: [diffusers]
    checks:
      - {name: sd3-fp8, script: sd3_fp8.py, requires: [fp8, bf16]}
