"""Carries journals and result files into MLflow."""
