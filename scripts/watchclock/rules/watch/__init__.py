"""The watchers. Each is a pure function of what was gathered and the time."""
