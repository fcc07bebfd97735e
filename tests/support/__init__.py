"""What the tests share: a project on real git, a fake GitHub, a scripted model, and the real Claude CLI and act."""
