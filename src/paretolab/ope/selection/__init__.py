"""Picking one of several policies by their estimates."""
