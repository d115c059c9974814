"""Logs of transitions on disk: three text formats, CSV and Parquet."""
