"""From an image and its pins to a Dockerfile."""

from cudamatrix.render.dockerfile import dockerfile_of
from cudamatrix.render.folder import dockerfile_path, drift, render

__all__ = ["dockerfile_of", "dockerfile_path", "drift", "render"]
