"""Standard-cell libraries."""
