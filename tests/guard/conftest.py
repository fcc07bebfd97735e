import json

import pytest

from watchclock.guard.hook import judge
from watchclock.guard.policy import Policy


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """A repository beside a home directory, with links that lead to places the agent must not touch."""
    top = tmp_path_factory.mktemp("guard").resolve()
    for name in (
        *("home/.ssh/id_ed25519", "run/policy.json", "repo/.env", "repo/README.md", "repo/src/app.py"),
        *("repo/.github/workflows/ci.yml", "repo/.git/HEAD", "repo/.git/refs/heads/legal", "repo/legal/terms.md"),
    ):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    (top / "repo/ci").symlink_to(".github/workflows")
    (top / "repo/away").symlink_to(top / "elsewhere")
    (top / "repo/notes.txt").symlink_to(top / "home/.ssh/id_ed25519")
    return top / "repo"


@pytest.fixture(scope="session")
def broken_rule(workspace):
    """Names the rule that a call breaks, or None. The call is only described to the guard, never made."""

    def ask(tool, given, *, cwd=workspace, root=workspace, **settings):
        settings = {
            "protect": ["legal/**", "**/*.lock", "SCHEDULE.md"],
            "private": [str(workspace.parent / "run")],
            "ledger_branches": "ledger/",
            **settings,
        }
        policy = Policy(str(root), **settings)
        event = json.dumps({"tool_name": tool, "tool_input": given, "cwd": str(cwd)})
        event = event.replace("@WORKSPACE@", str(workspace))
        refusal = judge(event.encode(), policy, str(workspace.parent / "home"))
        if refusal is None:
            return None
        assert f"[{refusal.rule}]" in refusal.message(policy)
        assert "could not judge" not in refusal.what
        return refusal.rule

    return ask
