"""The extension's kernel against the same sum on the CPU."""

import rowscale
import torch

matrix, factors = torch.randn(300, 70), torch.randn(300)
torch.testing.assert_close(rowscale.scale(matrix.cuda(), factors.cuda()).cpu(), matrix * factors[:, None])
print(f"{matrix.numel()} values match")
