"""A jellyfish-like swimmer that must reach a target."""
