"""Real git for the tests, cut off from the machine's own configuration."""

import os
import subprocess
from datetime import UTC, datetime

OWNER = "octocat <octocat@example.com>"
FIRST_COMMIT_DATE = "2020-01-01T00:00:00Z"
ISOLATED = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}


def moment(value):
    """An ISO 8601 string or an aware datetime, as a datetime in UTC."""
    return (datetime.fromisoformat(value) if isinstance(value, str) else value).astimezone(UTC)


def run_git(directory, *args, env=None, stdin=None):
    """Runs git and returns its output without the last line break. A failure fails the test."""
    done = subprocess.run(
        ["git", *map(str, args)], cwd=directory, env=ISOLATED | (env or {}), input=stdin or b"", capture_output=True
    )
    assert done.returncode == 0, f"git {args} failed: {done.stderr.decode(errors='replace')}"
    return done.stdout.decode().rstrip("\n")


def signature(role, person, date=None):
    """Git's variables for the AUTHOR or COMMITTER `person`, written `Name <address>` or just `Name`."""
    name, _, address = person.removesuffix(">").partition(" <")
    variables = {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": address or f"{name.replace(' ', '.')}@example.com"}
    if date:
        variables[f"GIT_{role}_DATE"] = f"@{int(moment(date).timestamp())} +0000"
    return variables
