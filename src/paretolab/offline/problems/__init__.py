"""The kinds of offline problem. Each is one class, which owns its rules."""
