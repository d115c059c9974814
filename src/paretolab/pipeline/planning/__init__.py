"""From a config to its jobs and their fingerprints."""
