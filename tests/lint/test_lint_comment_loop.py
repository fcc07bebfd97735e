"""A workflow answered every comment, its own included, and spent $140 in six hours. `lint` sees that before it runs."""

from support.linting import WORKFLOW

LOOPING = """\
on:
  issue_comment:
    types: [created]
jobs:
  answer:
    runs-on: ubuntu-latest
    steps:
      - uses: anthropics/claude-code-action@v1
        with:
          allowed_bots: "*"
          prompt: Reply to the latest comment.
"""


def loops(project):
    findings = project.watchclock("lint").json["findings"]
    return [finding for finding in findings if finding["check"] == "self-trigger"]


def test_the_loop_is_found_and_its_own_fix_clears_it(project):
    project.write(WORKFLOW, LOOPING)
    (finding,) = loops(project)
    assert finding["evidence"] == {"file": WORKFLOW, "line": 2}

    condition = finding["remedy"].split("`")[1]
    project.write(WORKFLOW, LOOPING.replace("    steps:", f"    {condition}\n    steps:"))
    assert loops(project) == []
