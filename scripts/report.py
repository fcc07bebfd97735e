"""`watchclock report`, straight from a clone."""

from _launcher import launch

launch("report")
