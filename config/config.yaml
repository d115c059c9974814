# The demo: every domain, visibly learning, with no downloads.
# docs/workflow.md describes the keys.
studies:
