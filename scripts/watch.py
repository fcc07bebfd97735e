"""`watchclock watch`, straight from a clone."""

from _launcher import launch

launch("watch")
