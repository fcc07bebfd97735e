"""`watchclock work`, straight from a clone."""

from _launcher import launch

launch("work")
