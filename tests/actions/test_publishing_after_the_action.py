"""The root action on a pull request, where claude-code-action and Claude Code change the checkout by themselves."""

import subprocess

from support.model import write
from support.ticking import DONE, ROOT_STEP, WORKFLOW, job_text

CHECKOUT = "          ref: ${{ github.head_ref }}\n"
INPUTS = """\
          allowed_non_write_users: mallory
          ssh_signing_key: ${{ secrets.KEY }}
          bot_name: helper
          bot_id: "7"
"""


def test_only_the_agents_file_is_pushed_and_it_is_signed(hosted, github, model, act):
    path, key = ".github/workflows/nightly.yml", hosted.home / "key"
    text = WORKFLOW.replace("  workflow_dispatch:", "  pull_request:") + CHECKOUT + ROOT_STEP + INPUTS
    hosted.commit(files={path: text, "CLAUDE.md": "Base rules"})
    hosted.job("nightly", job_text("publish: {as: push}"))
    github.git.commit("topic", {"CLAUDE.md": "New rules", ".husky/pre-commit": "true"})
    pull = github.add_pull("New rules", "", "octocat", "topic")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    github.add_signing_key("7+helper@users.noreply.github.com", key.with_suffix(".pub").read_text())
    github.add_rule("topic", "required_signatures")
    model.script(write("package.json", "{}\n"), DONE)

    run = act.run(path, "pull_request", about=pull, secrets={"KEY": key.read_text()})

    assert run.outputs["clock"]["outcome"] == "delivered", run.log
    assert hosted.remote_git("show", "--name-only", "--format=", "topic") == "package.json"
    assert "Not published" not in run.summary
