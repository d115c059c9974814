"""The behaviour policy's estimate, under the path that release 3925ed1 documented."""

from paretolab.ope.behaviour_policy import estimate_probabilities

__all__ = ["estimate_probabilities"]
