"""Running a workflow's jobs."""
