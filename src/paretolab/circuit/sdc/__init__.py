"""Reading a user's constraints in SDC."""
