"""Standard-cell libraries, and their tables under a problem's constraints."""
