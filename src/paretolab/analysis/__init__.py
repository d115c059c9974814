"""Fronts, hypervolumes and statistics over seeds."""
