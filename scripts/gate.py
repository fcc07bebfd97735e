"""`watchclock gate`, straight from a clone."""

from _launcher import launch

launch("gate")
