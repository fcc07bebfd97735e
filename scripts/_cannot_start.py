"""Ends a launcher that has no Python or no libraries to start with, and opens one issue. This works on Python 3.6."""

import json
import re
import sys
import time
import urllib.request
from http.client import HTTPException
from pathlib import Path
from typing import Any, NoReturn
from urllib.error import HTTPError
from urllib.parse import quote

from _alert_subject import subject_of, variable

ACTIONS_BOT = "github-actions[bot]"
_MARKER = re.compile(r"<!-- watchclock:alert (\{[^<>\n]*\}) -->")
_PAGE, _PAGES = 100, 10


def give_up(command: str, message: str, code: int) -> NoReturn:
    print(f"watchclock: {message}", file=sys.stderr)
    try:
        subject = subject_of(command, sys.argv[1:])
        if subject:
            _alert(subject, message)
    except (OSError, HTTPException, ValueError, LookupError) as error:
        print(f"watchclock: No alert was raised ({error}).", file=sys.stderr)
    sys.exit(code)


def _alert(subject: str, message: str) -> None:
    # The job's later steps, such as the alert action, have the same Python.
    told = Path(variable("RUNNER_TEMP"), "watchclock-cannot-start") if variable("RUNNER_TEMP") else None
    if told and told.exists():
        return
    tokens = list(filter(None, map(variable, ("WATCHCLOCK_ALERT_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"))))
    if not (tokens and variable("GITHUB_REPOSITORY")):
        raise LookupError("it needs GITHUB_TOKEN and GITHUB_REPOSITORY")
    for token in tokens:
        try:
            _open_once(token, subject, message)
            break
        except HTTPError as error:
            if error.code not in {401, 403} or token == tokens[-1]:
                raise
    if told:
        told.touch()


def _open_once(token: str, subject: str, message: str) -> None:
    repository, writer = f"/repos/{variable('GITHUB_REPOSITORY')}", _login(token)
    if _is_told(token, f"{repository}/issues?creator={quote(writer)}&state=all&per_page={_PAGE}", subject):
        return
    owner = _request(token, repository)["owner"]
    people = [owner["login"] if owner["type"] == "User" else "", variable("GITHUB_ACTOR")]
    assignees = [login for login in people if login not in {"", writer} and not login.endswith("[bot]")][:1]
    issue = _issue(subject, message, writer)
    try:
        _request(token, f"{repository}/issues", {**issue, "labels": ["watchclock"], "assignees": assignees})
    except HTTPError as error:
        if error.code != 422:
            raise
        mention = "".join(f"\n\n@{login}: this alert is for you." for login in assignees)
        _request(token, f"{repository}/issues", {**issue, "body": issue["body"] + mention})


def _login(token: str) -> str:
    try:
        return ACTIONS_BOT if token.startswith("ghs_") else str(_request(token, "/user")["login"])
    except HTTPError as error:
        if error.code not in {403, 404}:
            raise
        return ACTIONS_BOT


def _is_told(token: str, listing: str, subject: str) -> bool:
    """A failing alert that a person has closed counts too: that is how they acknowledge it."""
    for page in range(1, _PAGES + 1):
        issues = _request(token, f"{listing}&page={page}")
        for text in (text for issue in issues for text in _MARKER.findall(issue["body"] or "")):
            marker = json.loads(text)
            if [marker.get(key) for key in ("subject", "cause", "phase")] == [subject, "error", "failing"]:
                return True
        if len(issues) < _PAGE:
            break
    return False


def _issue(subject: str, message: str, writer: str) -> "dict[str, str]":
    """In the form of watchclock.alerts.marker, which reads it later."""
    now, name = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), subject.partition(":")[2] or "the watch"
    title = f"watchclock: {name[:150]} cannot start".replace("@", "@\u200b")
    server, run = variable("GITHUB_SERVER_URL") or "https://github.com", variable("GITHUB_RUN_ID")
    link = f"{server}/{variable('GITHUB_REPOSITORY')}/actions/runs/{run}" if run else ""
    marker = {
        "v": 1, "subject": subject, "cause": "error", "phase": "failing", "title": title, "link": link, "by": writer,
        "first": now, "last": now, "told": now, "affected": {subject: {"at": now, "heard": now}},
    }  # fmt: skip
    data = re.sub(r"[<>@]|(?<=-)-", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(marker))
    quoted = re.sub(r"[`<\s]+", " ", message)[-3000:]
    parts = (
        f"<!-- watchclock:alert {data} -->",
        "watchclock could not start, so nothing was done or checked.",
        f"```text\n{quoted}\n```",
        "**To fix:** do what that message says. The next run that does its work closes this issue.",
        "<!-- watchclock:status -->",
        f"First seen {now}" + (f" · [first run]({link})" if link else ""),
        "<!-- watchclock:end -->",
    )
    return {"title": title, "body": "\n\n".join(parts)}


def _request(token: str, path: str, body: "dict[str, Any] | None" = None) -> Any:
    url = (variable("GITHUB_API_URL") or "https://api.github.com").rstrip("/") + path
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)
