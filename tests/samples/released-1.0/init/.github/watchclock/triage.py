"""All that the triage job can do on GitHub: list, verify, show NUMBER, label NUMBER LABEL, comment NUMBER TEXT."""

import json
import os
import sys
import urllib.request
from datetime import UTC, datetime, timedelta

LABELS = {"ready", "needs-info", "needs-person"}
# A stranger's issue waits for a person, because `ready` starts an agent that writes code.
TRUSTED = {"OWNER", "MEMBER", "COLLABORATOR"}
QUIET = timedelta(days=3)


def api(path, body=None):
    root = f"{os.environ.get('GITHUB_API_URL', 'https://api.github.com')}/repos/{os.environ['GITHUB_REPOSITORY']}"
    token = os.environ.get("GITHUB_TOKEN") or os.environ["GH_TOKEN"]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{root}/{path}", body and json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=30) as reply:
        return json.load(reply)


def every_open(kind):
    page = 1
    while found := api(f"{kind}?state=open&per_page=100&page={page}"):
        yield from found
        page += 1


def waiting():
    """Each line is served once, so a pull request gets one comment for each new head."""
    for issue in every_open("issues"):
        labelled = LABELS & {label["name"] for label in issue["labels"]}
        if "pull_request" not in issue and not labelled and issue["author_association"] in TRUSTED:
            yield f"issue-{issue['number']}"
    for pull in every_open("pulls"):
        if datetime.now(UTC) - datetime.fromisoformat(pull["updated_at"]) > QUIET:
            yield f"pull-{pull['number']}-at-{pull['head']['sha'][:7]}"


def main():
    match sys.argv[1:]:
        case ["list"]:
            lines = list(waiting())
            print(*lines, sep="\n")
            return 0 if lines else 1
        case ["verify"]:
            left = set(waiting()) & set(os.environ["WATCHCLOCK_ITEMS"].split())
            return f"Still to triage: {', '.join(sorted(left))}" if left else 0
        case ["show", number] if number.isdecimal():
            issue = api(f"issues/{number}")
            print(issue["title"])
            for post in (issue, *api(f"issues/{number}/comments?per_page=100")):
                print(f"\n{post['user']['login']} wrote:\n{post['body'] or ''}")
        case ["label", number, label] if number.isdecimal() and label in LABELS:
            api(f"issues/{number}/labels", {"labels": [label]})
        case ["comment", number, text] if number.isdecimal():
            api(f"issues/{number}/comments", {"body": text})
        case _:
            return f"{__doc__} The labels are {', '.join(sorted(LABELS))}."
    return 0


try:
    sys.exit(main())
except (OSError, ValueError, KeyError) as error:
    print(f"GitHub could not be asked: {error!r}", file=sys.stderr)
    sys.exit(2)  # Exit 1 would read as "no work".
