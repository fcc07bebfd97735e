"""`watchclock run`, straight from a clone."""

from _launcher import launch

launch("run")
