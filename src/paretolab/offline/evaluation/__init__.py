"""Scoring a policy against the expert's actions, and in a simulator."""
