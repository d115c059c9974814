"""The algorithms that train the attention model."""
