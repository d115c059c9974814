"""A trained policy, under its documented path."""

from paretolab.offline.policies.network import NetworkPolicy

__all__ = ["NetworkPolicy"]
