"""What every part of the stand-in needs: its inputs, the event, and GitHub's API."""

import json
import os
import urllib.request
from pathlib import Path

INPUTS = json.loads(os.environ.pop("ALL_INPUTS"))
EVENT = os.environ["GITHUB_EVENT_NAME"]
PAYLOAD = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
ACTOR = os.environ["GITHUB_ACTOR"]
REPOSITORY = f"/repos/{os.environ['GITHUB_REPOSITORY']}"
# The issue or pull request that the event is about, if there is one.
SUBJECT = PAYLOAD.get("pull_request") or PAYLOAD.get("issue") or {}
IS_PULL = "pull_request" in PAYLOAD or "pull_request" in SUBJECT


class ActionError(Exception):
    pass


def api(path, method="GET", **body):
    headers = {"Authorization": f"token {os.environ['GITHUB_TOKEN']}"}
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(os.environ["GITHUB_API_URL"] + path, data, headers, method=method)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)


def set_output(name, value):
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        print(f"{name}={value}", file=outputs)
