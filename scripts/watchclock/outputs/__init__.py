"""What watchclock delivers for a run, with its own token."""
