"""Repeatable reinforcement-learning studies for engineering problems."""
