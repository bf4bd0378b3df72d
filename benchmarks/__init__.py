"""`python -m benchmarks` measures cudamatrix beside the conventional way. docs/benchmarks.md has the results."""
