"""Runs kernels in an image's containers, and records what ran."""
