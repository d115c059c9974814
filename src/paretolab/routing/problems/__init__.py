"""The kinds of routing problem, each with its rules."""
