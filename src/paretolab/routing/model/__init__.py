"""The attention model, and how routes are decoded from it."""
