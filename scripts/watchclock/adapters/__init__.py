"""The only code that talks to git, GitHub, HTTP, processes and the runner."""
