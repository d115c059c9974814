"""Sending jobs to Slurm, and following them there."""
