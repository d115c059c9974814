"""What a circuit study's config may say of its evaluator, its test and its searches."""
