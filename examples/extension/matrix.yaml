# A torch CUDA extension, compiled for the row's architectures and installed without the compiler.
images:
  - name: rowscale
    cuda: 12.8
    torch: 2.10.0
    extensions:
      - {name: rowscale, path: rowscale, jobs: 2}
    checks:
      - {name: rowscale, script: check_rowscale.py}
