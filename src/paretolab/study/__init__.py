"""The contract between the workflow and the domains."""
