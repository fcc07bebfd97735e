"""What .github/workflows/live.yml runs against the repository that it is in: `python3 tests/live/trials.py TRIAL...`.

It needs only the standard library, and starts watchclock through the launchers as the actions do.
"""

import base64
import itertools
import json
import os
import subprocess
import sys
import tempfile
import traceback
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REPOSITORY, TOKEN = os.environ["GITHUB_REPOSITORY"], os.environ["GITHUB_TOKEN"]
REMOTE = f"{os.environ['GITHUB_SERVER_URL']}/{REPOSITORY}"
LEDGERS = "refs/watchclock/jobs/"
# All that a run makes is named like this, so cleaning up touches nothing else.
THIS_RUN = f"live-{os.environ['GITHUB_RUN_ID']}-"
THIS_ATTEMPT = f"{THIS_RUN}{os.environ['GITHUB_RUN_ATTEMPT']}-"


def git(*args, cwd=ROOT, check=True):
    login = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    settings = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{REMOTE}.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: basic {login}",
    }
    done = subprocess.run(["git", *args], cwd=cwd, env=os.environ | settings, capture_output=True, text=True, input="")
    assert not (check and done.returncode), done.stderr
    return (done.stdout if check else done.stdout + done.stderr).strip()


def api(path, method="GET", body=None):
    url = f"{os.environ['GITHUB_API_URL']}/repos/{REPOSITORY}/{path}"
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers, method=method)
    with urllib.request.urlopen(request, timeout=60) as reply:
        return json.load(reply)


def watchclock(command, *args, cwd=ROOT):
    """The exit code and the JSON. It runs as if off Actions, so that a refusal that is expected is not annotated."""
    env = {name: value for name, value in os.environ.items() if name not in {"GITHUB_ACTIONS", "RUNNER_TEMP"}}
    launcher = ROOT / "scripts" / f"{command}.py"
    done = subprocess.run([sys.executable, launcher, *args, "--json"], cwd=cwd, env=env, stdout=subprocess.PIPE)
    return done.returncode, json.loads(done.stdout)


def machine(scratch):
    """A clone of its own, with a job that leaves a line in `scratch`/work each time that it runs."""
    clone = Path(tempfile.mkdtemp(dir=scratch))
    git("clone", "--quiet", "--depth=1", REMOTE, clone)
    (clone / "job.md").write_text("---\nschedule: 0 0 1 1 *\nrun: echo done >> ../work\n---\n")
    return clone


def tick(clone, name):
    return watchclock("run", "job.md", "--name", name, "--ledger", "origin", cwd=clone)


def race(scratch):
    """Of two ticks that claim a slot at once, one does the work."""
    name, clones = f"{THIS_ATTEMPT}race", [machine(scratch), machine(scratch)]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(tick, clones, [name, name]))

    assert sorted((code, answer.get("decision")) for code, answer in answers) == [(0, "run"), (0, "skip")], answers
    assert (scratch / "work").read_text() == "done\n"
    git("fetch", "origin", LEDGERS + name, cwd=clones[0])
    ledger = git("show", "FETCH_HEAD:ledger.jsonl", cwd=clones[0])
    assert [json.loads(line)["type"] for line in ledger.splitlines()].count("claim") == 1, ledger


def stale_lease(scratch):
    """A write is refused if the ref moved before the push began, and also if it moves in the middle of the push."""
    ref, clone = f"{LEDGERS}{THIS_ATTEMPT}lease", machine(scratch)
    (clone / "ledger.jsonl").touch()  # A watch that comes by sees an empty ledger, not a damaged one.
    git("read-tree", "--empty", cwd=clone)
    git("add", "ledger.jsonl", cwd=clone)
    tree, who = git("write-tree", cwd=clone), ("-c", "user.name=watchclock", "-c", "user.email=watchclock@localhost")
    first, rival, late = (git(*who, "commit-tree", tree, "-m", word, cwd=clone) for word in ("first", "rival", "late"))

    def swap(old, new):
        return git("push", f"--force-with-lease={ref}:{old}", REMOTE, f"{new}:{ref}", cwd=clone, check=False)

    assert "new reference" in (said := swap("", first)), said
    assert "stale info" in (said := swap("", late)), said
    # The hook runs after git has checked the lease, so only the server can refuse this one.
    hook = clone / ".git/hooks/pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ngit push --no-verify --force {REMOTE} {rival}:{ref}\n")
    hook.chmod(0o755)
    said = swap(first, late)
    assert git("ls-remote", REMOTE, ref).split()[0] == rival, said
    assert any(words in said for words in ("cannot lock ref", "failed to update ref", "incorrect old")), said


def alert_life(_):
    """One issue opens, repeats in silence, closes with a comment and reopens."""
    key, numbers = f"{THIS_ATTEMPT}alert", set()
    raising, resolving = ("raise", key, "--title", f"A trial of alerts: {key}"), ("resolve", key)
    life = [
        (raising, "opened", "open", 0),
        (raising, "updated", "open", 0),
        (resolving, "resolved", "closed", 1),
        (raising, "reopened", "open", 2),
    ]
    for args, action, state, comments in life:
        code, answer = watchclock("alert", *args)
        assert (code, answer.get("action")) == (0, action), answer
        issue = api(f"issues/{answer['issue']}")
        assert (issue["state"], issue["comments"]) == (state, comments), (action, issue["state"], issue["comments"])
        numbers.add(issue["number"])
    assert len(numbers) == 1, numbers


def read_only(scratch):
    """A token that cannot write starts no work, and each refusal names the permission to add."""
    name = f"{THIS_ATTEMPT}read-only"
    refusals = {
        "contents: write": tick(machine(scratch), name),
        "issues: write": watchclock("alert", "raise", name, "--title", f"A trial of permissions: {name}"),
    }
    for permission, (code, answer) in refusals.items():
        assert code == 3 and permission in f"{answer['error']} {answer['remedy']}", answer
    assert not (scratch / "work").exists()


def delete_refs(_):
    pattern = f"{LEDGERS}{THIS_RUN}*"
    for line in git("ls-remote", REMOTE, pattern).splitlines():
        git("push", REMOTE, f":{line.split()[1]}")
    assert not git("ls-remote", REMOTE, pattern)


def close_issues(_):
    pages = (api(f"issues?state=open&per_page=100&page={page}") for page in itertools.count(1))
    for issue in list(itertools.chain.from_iterable(itertools.takewhile(bool, pages))):
        if "A trial of" in issue["title"] and THIS_RUN in issue["title"]:
            api(f"issues/{issue['number']}", "PATCH", {"state": "closed", "state_reason": "not_planned"})


TRIALS = {
    trial.__name__.replace("_", "-"): trial
    for trial in (race, stale_lease, alert_life, read_only, delete_refs, close_issues)
}


def passes(name):
    """One that fails stops no other, so a run tells all that is wrong and cleans up all that it can."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            TRIALS[name](Path(scratch))
    except Exception:
        print(f"{traceback.format_exc()}failed: {name}", flush=True)
        return False
    print(f"passed: {name}", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(0 if all(list(map(passes, sys.argv[1:]))) else 1)
