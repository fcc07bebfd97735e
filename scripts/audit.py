"""`watchclock audit`, straight from a clone."""

from _launcher import launch

launch("audit")
