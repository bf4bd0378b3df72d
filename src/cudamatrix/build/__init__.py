"""From Dockerfiles to audited images, through BuildKit."""
