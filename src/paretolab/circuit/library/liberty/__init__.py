"""Liberty files: their syntax, which cells may be used, and what those cells are."""
