"""`watchclock settle`, straight from a clone."""

from _launcher import launch

launch("settle")
