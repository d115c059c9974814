"""The parts of a search that learn. Only these import torch."""
