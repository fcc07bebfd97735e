"""One problem, one issue: what an alert remembers, what should happen to it, and how it reads."""
