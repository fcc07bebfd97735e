"""Short ways to write a job and to knock on it."""

import json

DAILY = 'schedule: "7 3 * * *"'
RESEARCH = "publish: {as: pr, paths: [research/**]}"
DONE = "RESULT done=1 stopped=0"
WORKFLOW = """\
name: nightly
on:
  schedule:
    - cron: "7 3 * * *"
    - cron: "37 3 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  work:
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1
        with:
          persist-credentials: false
"""
ROOT_STEP = """\
      - id: clock
        uses: OWNER/watchclock@v1
        with:
          job: nightly
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          github_token: ${{ github.token }}
"""


def job_text(*keys, prompt="Do the work."):
    return "\n".join(["---", *keys, "---", prompt, ""])


def command(text):
    return f"run: {json.dumps(text, ensure_ascii=False)}"


def day(number, clock="03:10"):
    """A time in October 2026. The daily slot is due at 03:07."""
    return f"2026-10-{number:02}T{clock}:00Z"


def tick(project, now=None, *flags, job="nightly", **options):
    return project.watchclock("run", job, *flags, now=now, **options)


def said(result):
    """A tick's answer in a few words: "delivered", "failed auth", "skip done"."""
    answer = result.json
    assert "error" not in answer, answer
    words = ("skip" if answer["reason"] else None, answer["reason"], answer["outcome"], answer["cause"])
    return " ".join(filter(None, words))


def kinds(records):
    return [record["type"] for record in records]


def workflow(project, steps=ROOT_STEP):
    project.commit("Add the workflow", files={".github/workflows/nightly.yml": WORKFLOW + steps})
    project.push()
    return ".github/workflows/nightly.yml"
