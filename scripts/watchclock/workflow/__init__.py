"""GitHub Actions workflows, as far as they concern Claude and watchclock."""
