"""A user's repository: a real clone with an `origin`, its own HOME, and watchclock run in it as a subprocess.

    def test_a_command_job_is_delivered(project):
        project.job("nightly", "---\\nschedule: '7 3 * * *'\\nrun: 'true'\\n---\\n", date="2026-10-01T00:00:00Z")
        result = project.watchclock("run", "nightly", "--ledger", "origin", now="2026-10-02T03:10:00Z")
        assert (result.code, result.json["outcome"]) == (0, "delivered")
        assert [record["type"] for record in project.ledger("nightly")] == ["claim", "settle"]

`project` has its origin on disk; `hosted` has it on the fake GitHub. Both start on `main` with a README.md committed
in 2020. watchclock sees `project.env` and nothing else. The test's own `git`, `push` and `clone` go straight to the
bare repository, so tokens, faults and branch rules bind only the code under test. A hosted clone stores no
credentials until `persist_credentials()`. `now=` sets watchclock's time alone: the fake's is `github.set_time()`.
After `use_lfs("*.png")`, the real git-lfs works with either origin. A `clone()` needs its own `use_lfs()`.
Given `claude.env`, watchclock runs as user 1000 in a network namespace that reaches only the test's own servers.
"""

import json as jsonlib
import re
import subprocess
import sys
import tempfile
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from support.git import ISOLATED, OWNER, moment, run_git, signature
from support.loopback import isolated, relay
from support.warm_process import SECONDS, run_warm

ROOT = Path(__file__).resolve().parents[2]
GIT_CONFIG = """\
[user]
name = octocat
email = octocat@example.com
[init]
defaultBranch = main
[core]
fsync = none
[maintenance]
auto = false
"""
OUTPUT = re.compile(r"^([\w-]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n?^\3)$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        try:
            return jsonlib.loads(self.stdout)
        except ValueError:
            raise AssertionError(f"stdout is not JSON: {self}") from None


class Project:
    """`path` is the work tree, `remote` the bare repository on disk, and `url` what the clone knows as `origin`."""

    def __init__(self, directory, remote, url=None, depth=None):
        self.directory = directory
        self.path = directory / "demo"
        self.home = directory / "home"
        self.remote = remote
        self.url = url or str(remote)
        for folder in (self.home, directory / "tmp"):
            folder.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        self.env = ISOLATED | {"HOME": str(self.home), "TMPDIR": str(directory / "tmp"), "LANG": "C.UTF-8", "TZ": "UTC"}
        self.path.mkdir()
        self.git("clone", "--quiet", *(["--no-local", f"--depth={depth}"] if depth else []), self.url, ".")

    def write(self, path, content):
        """Writes text or bytes exactly as given, and returns the full path."""
        target = self.path / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        return target

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def git(self, *args, env=None):
        shortcut = f"url.{self.remote}.insteadOf={self.url}"
        return run_git(self.path, "-c", shortcut, *args, env={"HOME": str(self.home)} | (env or {}))

    def remote_git(self, *args):
        return run_git(self.remote, *args)

    def commit(self, message="Work", files=None, author=OWNER, date=None, committer=None, author_date=None):
        """Commits `files` ({path: content, or None to delete}), or else every change, even none. Returns the SHA."""
        for path, content in (files or {}).items():
            if content is None:
                (self.path / path).unlink()
            else:
                self.write(path, content)
        self.git("--literal-pathspecs", "add", "--all", "--", *(files or ()))
        people = signature("AUTHOR", author, author_date or date) | signature("COMMITTER", committer or author, date)
        self.git("commit", "--quiet", "--allow-empty", "--message", message, env=people)
        return self.git("rev-parse", "HEAD")

    def push(self, *refspecs):
        self.git("push", "--quiet", "origin", *(refspecs or ["HEAD"]))

    def pull(self):
        self.git("pull", "--quiet", "--rebase")

    def job(self, name, text, **commit_options):
        """Commits and pushes a job file, and returns its path inside the project."""
        return self._share(f".github/watchclock/{name}.md", text, commit_options)

    def config(self, text, **commit_options):
        return self._share(".github/watchclock/config.yml", text, commit_options)

    def _share(self, path, text, commit_options):
        self.commit(f"Write {path}", files={path: text}, **commit_options)
        self.push()
        return path

    def use_lfs(self, *patterns):
        """Installs git-lfs for this HOME. Any `patterns` go into LFS, in a .gitattributes that is pushed."""
        self.git("lfs", "install")
        if patterns:
            self.git("lfs", "track", *patterns)
            self._share(".gitattributes", self.read(".gitattributes"), {})

    def clone(self, depth=None):
        """Another machine: a new clone and HOME, with this one's variables. Call `on_actions` on it for a new run."""
        other = Project(Path(tempfile.mkdtemp(prefix="clone-", dir=self.directory)), self.remote, self.url, depth)
        other.env = self.env | {name: other.env[name] for name in ("HOME", "TMPDIR")}
        if "GITHUB_ACTIONS" in self.env:
            other.env |= other._runner_files(Path(self.env["GITHUB_EVENT_PATH"]).read_text())
        return other

    def persist_credentials(self, token=None):
        """Leaves a token in the clone's configuration, as actions/checkout does by default."""
        basic = b64encode(f"x-access-token:{token or self.env['GITHUB_TOKEN']}".encode()).decode()
        self.git("config", f"http.{self.env['GITHUB_SERVER_URL']}/.extraheader", f"AUTHORIZATION: basic {basic}")

    def ledger(self, name, local=False):
        """A job's records on the remote, or in this clone. Empty if it has no ledger."""
        repository, ref = self.path if local else self.remote, f"refs/watchclock/jobs/{name}"
        if not run_git(repository, "for-each-ref", ref):
            return []
        return [jsonlib.loads(line) for line in run_git(repository, "show", f"{ref}:ledger.jsonl").split("\n") if line]

    def on_actions(self, event="schedule", run_id=1001, payload=None, attempt=1, workflow="nightly"):
        """Starts a workflow run: sets the runner's variables and gives it new, empty files."""
        repository = self.env.get("GITHUB_REPOSITORY", "acme/demo")
        details = {"repository": {"full_name": repository, "default_branch": "main"}} | (payload or {})
        self.env |= self._runner_files(jsonlib.dumps(details)) | {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTOR": "octocat",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_JOB": "work",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_REF_NAME": "main",
            "GITHUB_RUN_ATTEMPT": str(attempt),
            "GITHUB_RUN_ID": str(run_id),
            "GITHUB_SHA": self.git("rev-parse", "HEAD"),
            "GITHUB_WORKFLOW": workflow,
            "GITHUB_WORKFLOW_REF": f"{repository}/.github/workflows/{workflow}.yml@refs/heads/main",
        }
        return self

    def _runner_files(self, event):
        runner = Path(tempfile.mkdtemp(prefix="runner-", dir=self.directory))
        (runner / "temp").mkdir()
        files = {"GITHUB_EVENT_PATH": event, "GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": "", "GITHUB_ENV": ""}
        for name, content in files.items():
            (runner / name).write_text(content)
        places = {"RUNNER_TEMP": str(runner / "temp"), "GITHUB_WORKSPACE": str(self.path)}
        return places | {name: str(runner / name) for name in files}

    def outputs(self):
        """The step outputs written so far in this run; the last value of a name wins."""
        text = Path(self.env["GITHUB_OUTPUT"]).read_bytes().decode()
        return {name: line or block for name, line, _, block in OUTPUT.findall(text)}

    def summary(self):
        return Path(self.env["GITHUB_STEP_SUMMARY"]).read_text(encoding="utf-8")

    def start(self, *args, now=None, env=None, json=True):
        """Starts watchclock and returns the Popen, for `finish`. A variable set to None in `env` is removed."""
        command, variables = [sys.executable, "-m", "watchclock", *_arguments(args, now, json)], self._variables(env)
        return subprocess.Popen(
            isolated(command) if _has_claude(variables) else command,
            cwd=self.path,
            env={"PYTHONPATH": str(ROOT / "scripts")} | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    @staticmethod
    def finish(process, stdin=None):
        """Waits for a process from `start`, and returns its Result."""
        try:
            stdout, stderr = process.communicate(stdin, timeout=SECONDS)
        finally:
            process.kill()
        return _result(process.returncode, stdout, stderr)

    def watchclock(self, *args, now=None, env=None, input=None, json=True):  # noqa: A002 - as in subprocess.run
        variables = self._variables(env)
        namespace = relay() if _has_claude(variables) else None
        if done := run_warm(_arguments(args, now, json), self.path, variables, input, namespace):
            return _result(*done)
        return self.finish(self.start(*args, now=now, env=env, json=json), input)

    def _variables(self, env):
        return {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}


def _has_claude(variables):
    return "ANTHROPIC_BASE_URL" in variables


def _arguments(args, now, json):
    time = ["--now", now if isinstance(now, str) else moment(now).isoformat()] if now else []
    return [*map(str, args), *["--json"] * json, *time]


def _result(code, stdout, stderr):
    assert "Traceback" not in stdout + stderr, stdout + stderr
    return Result(code, stdout, stderr)
