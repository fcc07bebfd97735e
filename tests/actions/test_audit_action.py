"""The smallest adoption: one step after a plain claude-code-action step, with no job file and a read-only token."""

from support.github import BOT
from support.model import tool

WORKFLOW = """\
on:
  schedule: [{cron: "47 8 * * *"}]
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1
        with: {persist-credentials: false}
      - id: claude
        uses: anthropics/claude-code-action@24dcd50c0568f0fc9e9211213a4fd2d9eb15c4e0
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          github_token: ${{ secrets.AGENT_TOKEN }}
          prompt: Write report.md, commit it and push it.
          claude_args: --allowedTools Bash
      - id: audit
        if: ${{ !cancelled() }}
        uses: OWNER/watchclock/actions/audit@v1
        with:
          execution_file: ${{ steps.claude.outputs.execution_file }}
          expect: |
            - file: {path: report.md, changed: true}
            - commit: {paths: report.md}
"""
COMMIT = "echo Done > report.md && git add report.md && git commit -qm 'Write the report'"


def test_the_step_is_red_until_the_work_reaches_the_remote(hosted, github, model, act):
    hosted.commit(files={".github/workflows/report.yml": WORKFLOW})
    hosted.push()
    github.private = True
    secrets = {
        "AGENT_TOKEN": github.token,
        "GITHUB_TOKEN": github.add_token(BOT, contents="read", issues="none", pull_requests="read", actions="none"),
    }

    model.script(tool("Bash", command=COMMIT), "I have pushed the report.")
    run = act.run(".github/workflows/report.yml", secrets=secrets)
    assert (run.outcomes["claude"], run.outcomes["audit"]) == ("success", "failure"), run.log
    assert "committed but never pushed" in run.summary
    assert any(level == "warning" and "No alert was raised" in text for level, text in run.annotations)

    model.script(tool("Bash", command=f"{COMMIT} && git push -q origin HEAD"), "I have pushed the report.")
    run = act.run(".github/workflows/report.yml", secrets=secrets)
    assert (run.code, run.outputs["audit"]["status"]) == (0, "ok"), run.log
    assert not any(level in {"warning", "error"} for level, _ in run.annotations)
