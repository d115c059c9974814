"""The attention policy, and its training by cloning, DAgger and PPO."""
