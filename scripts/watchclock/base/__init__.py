"""Words and helpers that every package uses."""
