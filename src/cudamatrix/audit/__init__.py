"""Which GPUs the files of an image, wheel or folder can serve. Nothing from the target is run."""
