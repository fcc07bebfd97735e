"""Flows gather facts, ask the rules and compose features."""
