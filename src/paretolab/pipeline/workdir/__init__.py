"""What a working directory holds, and looking after it."""
