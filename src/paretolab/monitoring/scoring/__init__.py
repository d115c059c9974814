"""Measuring and showing how well the targets were watched."""
