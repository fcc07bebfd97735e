"""`watchclock alert`, straight from a clone."""

from _launcher import launch

launch("alert")
