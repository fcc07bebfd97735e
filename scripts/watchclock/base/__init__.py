"""Words and helpers that every package uses. Nothing here reads a file or the clock."""
