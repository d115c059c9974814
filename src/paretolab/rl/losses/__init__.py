"""Each algorithm's targets and losses, as pure functions over tensors and masks."""
