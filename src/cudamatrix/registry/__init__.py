"""Container registries, through the OCI distribution API."""
