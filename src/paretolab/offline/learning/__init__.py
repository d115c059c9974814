"""SAC, CQL and cloning."""
