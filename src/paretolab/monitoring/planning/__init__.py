"""Watchers that need no training: fixed rules, and the planner."""
