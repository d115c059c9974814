"""Users' files and tables, and writing files safely."""
