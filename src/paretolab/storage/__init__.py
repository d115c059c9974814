"""What a working directory stores: manifests, journals, checkpoints and claims."""
