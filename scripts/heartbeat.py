"""`watchclock heartbeat`, straight from a clone."""

from _launcher import launch

launch("heartbeat")
