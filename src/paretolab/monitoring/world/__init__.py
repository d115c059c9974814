"""Roadmaps, scenarios, and the episodes that are played in them."""
