"""Gradient steps, and the schedules of their learning rates."""
