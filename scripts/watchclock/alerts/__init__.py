"""One problem, one issue."""
