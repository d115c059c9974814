"""What the agent infers about the targets from its measurements."""
