"""Checks: one vocabulary for `expect`, `watch` and `audit`."""
