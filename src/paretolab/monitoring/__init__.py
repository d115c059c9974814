"""Persistent monitoring: one agent follows moving targets that it can sense only nearby."""
