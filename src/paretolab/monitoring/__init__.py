"""One agent keeps watch on moving targets that it can sense only nearby."""
