"""Config loading, planning and the stages of the workflow."""
