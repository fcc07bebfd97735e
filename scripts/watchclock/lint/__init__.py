"""The rules of `lint`: hazards of running Claude unattended, found in workflows and job files."""
