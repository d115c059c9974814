"""Improving routes without the model."""
