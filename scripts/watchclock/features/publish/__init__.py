"""watchclock delivers the changed files itself, with its own token, so the agent needs no git."""
