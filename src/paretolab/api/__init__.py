"""The functions of the public API that belong to no one domain, or that run a workflow."""
