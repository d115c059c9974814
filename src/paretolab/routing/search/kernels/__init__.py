"""The compiled moves of the local search, over a symmetric matrix of costs."""
