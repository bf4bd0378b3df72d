"""Multiplies each row of a matrix by a factor of its own."""

from pathlib import Path

import torch

torch.ops.load_library(next(Path(__file__).parent.glob("_kernels*.so")))
scale = torch.ops.rowscale.scale
