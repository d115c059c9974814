"""Checking netlists with outside programs: their function, and sign-off timing."""
