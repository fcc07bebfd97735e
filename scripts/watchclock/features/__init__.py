"""Features do one thing each, and none imports another."""
