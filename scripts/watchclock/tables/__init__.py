"""Schedules that are kept as Markdown tables."""
