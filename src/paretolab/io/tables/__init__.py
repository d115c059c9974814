"""One reader for users' tables: logs, sites, matrices, roadmaps and tracks."""
