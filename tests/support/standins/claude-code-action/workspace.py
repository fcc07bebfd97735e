"""What the action does to the checkout before Claude starts."""

import os
import shutil
import subprocess
from pathlib import Path

from context import INPUTS, ActionError

UNTRUSTED = [
    ".claude",
    ".claude.json",
    ".gitmodules",
    ".husky",
    ".mcp.json",
    ".ripgreprc",
    "CLAUDE.local.md",
    "CLAUDE.md",
]
SIGNING_KEY = Path.home() / ".ssh" / "claude_signing_key"


def git(*arguments, check=False):
    done = subprocess.run(["git", *map(str, arguments)], capture_output=True, text=True)
    if check and done.returncode:
        raise ActionError(f"git {arguments[0]} failed: {done.stderr}")
    return done.stdout.strip()


def fetch(refspec, depth):
    shallow = [f"--depth={depth}"] if git("rev-parse", "--is-shallow-repository") == "true" else []
    git("fetch", "--no-recurse-submodules", *shallow, "origin", refspec, check=True)


def configure_git(token):
    """As in the real action, a failure here stops nothing, and a credential in a file of checkout's is not seen."""
    if key := INPUTS["ssh_signing_key"]:
        SIGNING_KEY.parent.mkdir(exist_ok=True)
        SIGNING_KEY.touch(0o600)
        SIGNING_KEY.write_text(key.rstrip("\n") + "\n")
        for name, value in {"gpg.format": "ssh", "user.signingkey": SIGNING_KEY, "commit.gpgsign": "true"}.items():
            git("config", name, value)
    if key or INPUTS["use_commit_signing"] != "true":
        git("config", "user.name", INPUTS["bot_name"])
        git("config", "user.email", f"{INPUTS['bot_id']}+{INPUTS['bot_name']}@users.noreply.github.com")
    server, login = os.environ["GITHUB_SERVER_URL"], f"x-access-token:{token}@"
    git("config", "--unset-all", f"http.{server}/.extraheader")
    if INPUTS["allowed_non_write_users"]:
        # This helper works only where GH_TOKEN is set, so not in later steps.
        git("config", "credential.helper", '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f')
        login = ""
    host = server.partition("://")[2]
    git("remote", "set-url", "origin", f"https://{login}{host}/{os.environ['GITHUB_REPOSITORY']}.git")


def restore_configuration(base):
    """Leaves the base branch's files as unstaged changes, and the pull request's in .claude-pr/."""
    kept = Path(".claude-pr")
    shutil.rmtree(kept, ignore_errors=True)
    for path in filter(os.path.lexists, UNTRUSTED):
        kept.mkdir(exist_ok=True)
        Path(path).rename(kept / path)
    if kept.exists():
        excludes = Path(git("rev-parse", "--git-path", "info/exclude"))
        excludes.parent.mkdir(exist_ok=True)
        with excludes.open("a") as file:
            print("/.claude-pr/", file=file)
    fetch(base, depth=1)
    for path in UNTRUSTED:
        git("checkout", f"origin/{base}", "--", path)
    git("reset", "--", *UNTRUSTED)
