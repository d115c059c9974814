"""Logs of transitions on disk: tables, arrays, Minari's datasets and plain text."""
