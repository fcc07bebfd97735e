"""Fixture `act`: runs a workflow of the `hosted` project under the real act, cut off from the network.

    run = act.run(".github/workflows/nightly.yml", cron="47 8 * * *")
    assert run.code == 0, run.log
    assert run.outputs["watch"]["outcome"] == "delivered"

The workflow is read from the project's folder. Its checkout step fetches from the fake GitHub, so push first.
"""

import compileall
import itertools
import json
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from py_compile import PycInvalidationMode
from urllib.parse import urlsplit

import pytest
import yaml

from support.checkout import copy_checkout
from support.loopback import run_isolated

STANDINS = Path(__file__).with_name("standins")
CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1"
UPLOAD_ARTIFACT = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f"
CLAUDE_CODE_ACTION = "anthropics/claude-code-action@24dcd50c0568f0fc9e9211213a4fd2d9eb15c4e0"
PLAYED_BY = {
    CHECKOUT: STANDINS / "checkout",
    UPLOAD_ARTIFACT: STANDINS / "upload-artifact",
    CLAUDE_CODE_ACTION: STANDINS / "claude-code-action",
}

# What the pinned claude-code-action declares: each input with its default (None if it has none), and the outputs.
_DECLARED = yaml.safe_load((PLAYED_BY[CLAUDE_CODE_ACTION] / "action.yml").read_text())
CLAUDE_CODE_ACTION_INPUTS = {name: spec.get("default") for name, spec in _DECLARED["inputs"].items()}
CLAUDE_CODE_ACTION_OUTPUTS = set(_DECLARED["outputs"])

RUNNERS = ("ubuntu-latest", "ubuntu-24.04", "ubuntu-slim")
OFFLINE = [
    *["--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"],
    *["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"],
]


@dataclass(frozen=True)
class WorkflowRun:
    """Steps are keyed by `id`, or else by position from "0". A step inside an action is "outer/inner"."""

    code: int
    log: str
    outcomes: dict  # "success" or "failure"; a skipped step is absent
    outputs: dict
    summary: str
    annotations: list  # of (level, the workflow command as it was printed)
    artifacts: Path  # holds a folder for each uploaded artifact


class Act:
    def __init__(self, folder, project, github, claude, shipped):
        self._folder = folder
        self._project = project
        self._github = github
        self._claude = claude
        self._actions = {**PLAYED_BY, "OWNER/watchclock@v1": shipped}
        self._run_ids = itertools.count(4242)

    def run(
        self,
        workflow,
        event="schedule",
        *,
        cron=None,
        inputs=None,
        payload=None,
        actor="octocat",
        secrets=None,
        variables=None,
        env=None,
        run_id=None,
        attempt=1,
        sha=None,
        ports=(),
    ):
        """One run on a fresh runner.

        `cron` is the one that fired, by default the workflow's first. `sha` is the event's commit, by default the tip
        of main on GitHub. A secret set to "" is absent. `ports` are more loopback ports that the steps may reach.
        """
        act = shutil.which("act")
        assert act, "act is not on PATH. `python tests/run.py` installs it."
        runner = Path(tempfile.mkdtemp(dir=self._folder))
        workflow = self._project.path / workflow
        (runner / "event.json").write_text(json.dumps(self._payload(workflow, event, cron, inputs) | (payload or {})))
        context = self._context(workflow, sha) | {
            "GITHUB_RUN_ID": run_id or next(self._run_ids),
            "GITHUB_RUN_ATTEMPT": attempt,
            "STANDIN_ARTIFACTS": runner / "artifacts",
        }
        command = [
            *[act, event, "--workflows", workflow, "--eventpath", runner / "event.json", "--actor", actor],
            *["--json", "--no-skip-checkout", "--action-cache-path", runner / "cache", *OFFLINE],
            *_pairs("--platform", dict.fromkeys(RUNNERS, "-self-hosted")),
            *_pairs("--local-repository", self._actions),
            *_pairs("--secret", {name: value for name, value in (self._secrets() | (secrets or {})).items() if value}),
            *_pairs("--var", variables or {}),
            *_pairs("--env", context | (env or {})),
        ]
        # The steps inherit act's own environment. Claude's key comes as a secret, and its settings live under HOME.
        machine = {**self._claude.env, "HOME": str(runner), "LANG": "C.UTF-8", "ACT_DISABLE_VERSION_CHECK": "1"}
        del machine["ANTHROPIC_API_KEY"], machine["CLAUDE_CONFIG_DIR"]
        servers = [urlsplit(url).port for url in (self._github.url, machine["ANTHROPIC_BASE_URL"])]
        code, output = run_isolated(command, {*servers, *ports}, cwd=self._project.path, env=machine, timeout=180)
        return _read_log(code, output, runner / "artifacts")

    def _secrets(self):
        return {
            "GITHUB_TOKEN": self._project.env["GITHUB_TOKEN"],
            "ANTHROPIC_API_KEY": self._claude.env["ANTHROPIC_API_KEY"],
            "CLAUDE_CODE_OAUTH_TOKEN": self._claude.subscription_env["CLAUDE_CODE_OAUTH_TOKEN"],
        }

    def _context(self, workflow, sha):
        repository = self._project.env["GITHUB_REPOSITORY"]
        return {
            "GITHUB_SERVER_URL": self._github.url,
            "GITHUB_API_URL": self._project.env["GITHUB_API_URL"],
            "GITHUB_REPOSITORY": repository,
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_WORKFLOW_REF": f"{repository}/.github/workflows/{workflow.name}@refs/heads/main",
            "SHA_REF": sha or self._project.git("ls-remote", "origin", "refs/heads/main").split()[0],
        }

    def _payload(self, workflow, event, cron, inputs):
        payload = {"repository": {"full_name": self._project.env["GITHUB_REPOSITORY"], "default_branch": "main"}}
        if event == "schedule":
            triggers = yaml.load(workflow.read_bytes(), yaml.BaseLoader)["on"]
            payload["schedule"] = cron or triggers["schedule"][0]["cron"]
        if event == "workflow_dispatch":
            payload["inputs"] = inputs or {}
        return payload


def _pairs(flag, values):
    return [word for name, value in values.items() for word in (flag, f"{name}={value}")]


def _read_log(code, output, artifacts):
    lines, summary, annotations = [], [], []
    outcomes, outputs = {}, defaultdict(dict)
    for line in output.split("\n"):
        entry = json.loads(line) if line.startswith("{") else {"msg": line}
        lines.append(entry["msg"].rstrip("\n"))
        step, command = "/".join(entry.get("stepID", [])), entry.get("command")
        if entry.get("stage") == "Main" and "stepResult" in entry:
            outcomes[step] = entry["stepResult"]
        elif command == "set-output":
            outputs[step][entry["name"]] = entry["arg"]
        elif command == "summary":
            summary.append(entry["content"])
        elif command in ("error", "warning", "notice"):
            annotations.append((command, entry["raw"].strip()))
    return WorkflowRun(code, "\n".join(lines), outcomes, dict(outputs), "".join(summary), annotations, artifacts)


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    """What act copies to each runner. Compiled once, and checked by hash since a copy's files have new times."""
    folder = copy_checkout(tmp_path_factory.mktemp("shipped"))
    compileall.compile_dir(folder / "scripts", quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    return folder


@pytest.fixture
def act(hosted, github, claude, shipped, tmp_path_factory):
    return Act(tmp_path_factory.mktemp("runners"), hosted, github, claude, shipped)
