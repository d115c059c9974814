"""The parts of a walk over trees: its space, tasks, players, restarts and schedulers."""
