"""Build, audit, test and publish CUDA images that are known to run on your GPUs."""

__version__ = "0.1.0"
