"""Fixture `act`: runs a workflow of the `hosted` project under the real act, cut off from the network.

    run = act.run(".github/workflows/nightly.yml", cron="47 8 * * *")
    assert run.code == 0, run.log
    assert run.outputs["watch"]["outcome"] == "delivered"

The workflow is read from the project's folder. Its checkout step fetches from the fake GitHub, so push first.

    act.run(path, "issue_comment", about=comment)    # or issues, pull_request, pull_request_review: its author acts
    act.run(path, run_id=7, attempt=2)               # a re-run finds the first attempt's artifacts
    run.jobs == {"gate": "success", "work": "failure"};  run.job("work").outputs;  run.artifacts / "bundle"

As on GitHub, the job's token has only the `permissions` that the running job asks for, each job has its own HOME, the
steps are not root, and the server's address is https. Jobs run one at a time. The outside actions are in standins/.
"""

import compileall
import itertools
import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from py_compile import PycInvalidationMode
from urllib.parse import urlsplit

import pytest
import yaml

from support.checkout import copy_checkout
from support.github.events import event_payload
from support.github.state_access import FULL_ACCESS
from support.loopback import run_isolated

STANDINS = Path(__file__).with_name("standins")
CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1"
UPLOAD_ARTIFACT = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f"
DOWNLOAD_ARTIFACT = "actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c"
CLAUDE_CODE_ACTION = "anthropics/claude-code-action@24dcd50c0568f0fc9e9211213a4fd2d9eb15c4e0"
PLAYED_BY = {
    CHECKOUT: STANDINS / "checkout",
    UPLOAD_ARTIFACT: STANDINS / "upload-artifact",
    DOWNLOAD_ARTIFACT: STANDINS / "download-artifact",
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
# Bash reads this before each step. act has one HOME and one token for all jobs, and tells nobody which job is running.
BEFORE_EACH_STEP = """\
echo "$GITHUB_JOB" >>'{runner}/jobs'
[ "$HOME" != '{runner}' ] || HOME="{runner}/home-$GITHUB_JOB"
[ -d "$HOME" ] || {{ mkdir "$HOME"; cp '{runner}/.gitconfig' "$HOME"; }}
unset BASH_ENV
"""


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
    jobs: dict  # "success" or "failure" for each job's id; a skipped job is absent
    entries: list = field(repr=False)

    def job(self, job_id):
        """This run with one job's steps alone, for where two jobs have a step of the same id."""
        return _read_log(self.code, [each for each in self.entries if each.get("jobID") == job_id], self.artifacts)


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
        about=None,
        actor=None,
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
        `about` is the fake's record that the event is named for, and `payload` changes what is made of it.
        """
        act = shutil.which("act")
        assert act, "act is not on PATH. `python tests/run.py` installs it."
        runner = Path(tempfile.mkdtemp(dir=self._folder))
        workflow = self._project.path / workflow
        run_id, actor = run_id or next(self._run_ids), actor or (about.author if about else "octocat")
        details = self._payload(workflow, event, cron, inputs, about)
        (runner / "event.json").write_text(json.dumps(details | (payload or {})))
        artifacts = self._folder / f"artifacts-{run_id}"
        merged = details.get("number") if event != "pull_request_target" else None
        context = self._context(workflow, sha, merged) | {
            "GITHUB_RUN_ID": run_id,
            "GITHUB_RUN_ATTEMPT": attempt,
            "STANDIN_ARTIFACTS": artifacts,
            "STANDIN_MCP_SERVER": STANDINS.with_name("mcp_server.py"),
        }
        command = [
            *[act, event, "--workflows", workflow, "--eventpath", runner / "event.json", "--actor", actor],
            *["--json", "--no-skip-checkout", "--concurrent-jobs", "1"],
            *["--action-cache-path", runner / "cache", *OFFLINE],
            *_pairs("--platform", dict.fromkeys(RUNNERS, "-self-hosted")),
            *_pairs("--local-repository", self._actions),
            *_pairs("--secret", {name: value for name, value in (self._secrets() | (secrets or {})).items() if value}),
            *_pairs("--var", variables or {}),
            *_pairs("--env", context | (env or {})),
        ]
        # The steps inherit act's own environment. Claude's key comes as a secret, and its settings live under HOME.
        machine = self._claude.env | self._set_up(runner)
        del machine["ANTHROPIC_API_KEY"], machine["CLAUDE_CONFIG_DIR"]
        servers = [urlsplit(url).port for url in (self._github.url, machine["ANTHROPIC_BASE_URL"])]
        token = self._github.tokens.get(self._secrets()["GITHUB_TOKEN"])
        with _limited(token, yaml.load(workflow.read_bytes(), yaml.BaseLoader), runner / "jobs"):
            code, output = run_isolated(command, {*servers, *ports}, cwd=self._project.path, env=machine, timeout=180)
        entries = [json.loads(line) if line.startswith("{") else {"msg": line} for line in output.split("\n")]
        return _read_log(code, entries, artifacts)

    def _set_up(self, runner):
        """The runner's own variables. It trusts the fake's certificate twice, since a step may drop either setting."""
        certificate = str(self._github.certificate)
        (runner / ".gitconfig").write_text(f"[http]\nsslCAInfo = {certificate}\n")
        (runner / "before-each-step").write_text(BEFORE_EACH_STEP.format(runner=runner))
        return {
            "HOME": str(runner),
            "LANG": "C.UTF-8",
            "BASH_ENV": str(runner / "before-each-step"),
            "GIT_SSL_CAINFO": certificate,
            "ACT_DISABLE_VERSION_CHECK": "1",
        }

    def _secrets(self):
        return {
            "GITHUB_TOKEN": self._project.env["GITHUB_TOKEN"],
            "ANTHROPIC_API_KEY": self._claude.env["ANTHROPIC_API_KEY"],
            "CLAUDE_CODE_OAUTH_TOKEN": self._claude.subscription_env["CLAUDE_CODE_OAUTH_TOKEN"],
        }

    def _context(self, workflow, sha, merged_pull):
        repository = self._project.env["GITHUB_REPOSITORY"]
        if merged_pull:
            sha = sha or self._github.merge_ref(merged_pull)
        return {
            "GITHUB_SERVER_URL": self._github.https_url,
            "GITHUB_GRAPHQL_URL": self._project.env["GITHUB_GRAPHQL_URL"],
            "GITHUB_API_URL": self._project.env["GITHUB_API_URL"],
            "GITHUB_REPOSITORY": repository,
            "GITHUB_REF": f"refs/pull/{merged_pull}/merge" if merged_pull else "refs/heads/main",
            "GITHUB_WORKFLOW_REF": f"{repository}/.github/workflows/{workflow.name}@refs/heads/main",
            "SHA_REF": sha or self._project.git("ls-remote", "origin", "refs/heads/main").split()[0],
        }

    def _payload(self, workflow, event, cron, inputs, about):
        payload = {"repository": {"full_name": self._project.env["GITHUB_REPOSITORY"], "default_branch": "main"}}
        if event == "schedule":
            triggers = yaml.load(workflow.read_bytes(), yaml.BaseLoader)["on"]
            payload["schedule"] = cron or triggers["schedule"][0]["cron"]
        if event == "workflow_dispatch":
            payload["inputs"] = inputs or {}
        return payload | (event_payload(self._github, event, about) if about else {})


@contextmanager
def _limited(token, workflow, jobs_so_far):
    def permissions():
        job = workflow["jobs"].get(jobs_so_far.read_text().split()[-1], {}) if jobs_so_far.exists() else {}
        asked = job.get("permissions", workflow.get("permissions"))
        if isinstance(asked, str):
            return dict.fromkeys(FULL_ACCESS, asked.removesuffix("-all"))
        return asked and {scope.replace("-", "_"): level for scope, level in asked.items()}

    if token and token.is_installation:
        token.of_job = permissions
    try:
        yield
    finally:
        if token:
            token.of_job = None


def _pairs(flag, values):
    return [word for name, value in values.items() for word in (flag, f"{name}={value}")]


def _read_log(code, entries, artifacts):
    lines, summary, annotations = [], [], []
    outcomes, outputs, jobs = {}, defaultdict(dict), {}
    for entry in entries:
        lines.append(entry["msg"].rstrip("\n"))
        step, command = "/".join(entry.get("stepID", [])), entry.get("command")
        if entry.get("stage") == "Main" and "stepResult" in entry:
            outcomes[step] = entry["stepResult"]
        elif entry.get("jobResult") in ("success", "failure"):
            jobs[entry["jobID"]] = entry["jobResult"]
        elif command == "set-output":
            outputs[step][entry["name"]] = entry["arg"]
        elif command == "summary":
            summary.append(entry["content"])
        elif command in ("error", "warning", "notice"):
            annotations.append((command, entry["raw"].strip()))
    log = "\n".join(lines)
    return WorkflowRun(code, log, outcomes, dict(outputs), "".join(summary), annotations, artifacts, jobs, entries)


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    """What act copies to each runner. Compiled once, and checked by hash since a copy's files have new times."""
    folder = copy_checkout(tmp_path_factory.mktemp("shipped"))
    compileall.compile_dir(folder / "scripts", quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    return folder


@pytest.fixture
def act(hosted, github, claude, shipped, tmp_path_factory):
    return Act(tmp_path_factory.mktemp("runners"), hosted, github, claude, shipped)
