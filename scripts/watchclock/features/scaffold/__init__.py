"""What `init` writes: a template made the user's own, and the files for a local scheduler."""
