"""Logs of transitions on disk: tables, and three formats of plain text."""
