"""One file for each source of work."""
