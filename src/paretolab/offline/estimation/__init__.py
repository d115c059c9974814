"""Off-policy estimates, of a study's policies or of a single one."""
