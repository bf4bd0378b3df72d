"""One denoising step of a tiny, randomly initialised SD3 transformer, stored in FP8. It downloads nothing."""

import copy

import torch
from diffusers import SD3Transformer2DModel

torch.manual_seed(0)
model = SD3Transformer2DModel(
    sample_size=32,
    in_channels=4,
    out_channels=4,
    num_layers=2,
    attention_head_dim=32,
    num_attention_heads=4,
    joint_attention_dim=64,
    caption_projection_dim=128,
    pooled_projection_dim=32,
).eval()
inputs = {
    "hidden_states": torch.randn(2, 4, 32, 32),
    "encoder_hidden_states": torch.randn(2, 16, 64),
    "pooled_projections": torch.randn(2, 32),
    "timestep": torch.tensor([8.0, 512.0]),
}


def denoise(device: str, dtype: torch.dtype) -> torch.Tensor:
    stored = copy.deepcopy(model).to(device).type(dtype)
    stored.enable_layerwise_casting(storage_dtype=torch.float8_e4m3fn, compute_dtype=dtype)
    assert any(weight.dtype is torch.float8_e4m3fn for weight in stored.parameters())
    with torch.no_grad():
        return stored(**{name: value.to(device, dtype) for name, value in inputs.items()}).sample.float().cpu()


found, expected = denoise("cuda", torch.bfloat16), denoise("cpu", torch.float32)
error = (found - expected).norm() / expected.norm()
assert error < 0.05, f"the GPU's latents differ from the CPU's by {error:.1%}"
print(f"{expected.numel()} latents match the CPU's within {error:.1%}")
