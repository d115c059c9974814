"""Static timing analysis, whole and incremental, and power."""
