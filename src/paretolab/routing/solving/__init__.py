"""`paretolab solve`: a user's own file, the model's proposals for it, and local search."""
