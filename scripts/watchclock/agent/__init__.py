"""Starts Claude Code so that it cannot wander, and reads how it ended."""
