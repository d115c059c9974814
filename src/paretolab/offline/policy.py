"""The base of every policy, under its documented path."""

from paretolab.offline.policies.policy import Policy, UniformPolicy

__all__ = ["Policy", "UniformPolicy"]
