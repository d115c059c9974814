"""What a config would cost, from a rehearsal of each distinct job."""
