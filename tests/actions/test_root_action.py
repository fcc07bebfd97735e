import yaml

from support.act import CLAUDE_CODE_ACTION, CLAUDE_CODE_ACTION_INPUTS, CLAUDE_CODE_ACTION_OUTPUTS
from support.model import write
from support.project import ROOT
from support.ticking import DONE, ROOT_STEP, command, job_text, workflow

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
HALVES = f"""\
      - id: gate
        uses: OWNER/watchclock/actions/gate@v1
        with:
          job: nightly
      - id: claude
        if: steps.gate.outputs.decision == 'run'
        uses: {CLAUDE_CODE_ACTION}
        with:
          prompt: ${{{{ steps.gate.outputs.prompt }}}}
          claude_args: ${{{{ steps.gate.outputs.claude_args }}}}
          anthropic_api_key: ${{{{ secrets.ANTHROPIC_API_KEY }}}}
          github_token: ${{{{ github.token }}}}
      - id: settle
        if: always()
        uses: OWNER/watchclock/actions/settle@v1
"""
INLINE = """\
    strategy:
      max-parallel: 1
      matrix:
        leg: [en, ja]
"""


def test_every_input_and_output_of_the_pinned_action_is_passed_on():
    (step,) = (step for step in ACTION["runs"]["steps"] if "uses" in step)
    assert step["uses"] == CLAUDE_CODE_ACTION
    # `settings` is merged into the file that `claude_args` names: as an input, a repository could override it.
    assert set(step["with"]) == set(CLAUDE_CODE_ACTION_INPUTS) - {"settings"}
    for name, default in CLAUDE_CODE_ACTION_INPUTS.items():
        assert ACTION["inputs"][name].get("default", "") == (default or ""), name
    assert set(ACTION["outputs"]) >= CLAUDE_CODE_ACTION_OUTPUTS


def test_words_alone_are_red_and_the_last_attempt_opens_one_issue(hosted, github, model, act):
    hosted.job("nightly", job_text("expect: [{file: report.md}]", "limits: {attempts: 1, repairs: 0}"))
    model.script(f"I wrote the report.\n{DONE}")
    run = act.run(workflow(hosted))
    outputs = run.outputs["clock"]
    assert (run.code, outputs["outcome"], outputs["cause"], outputs["conclusion"]) == (
        1,
        "failed",
        "missing-artifact",
        "success",
    )
    assert ["report.md" in issue.body for issue in github.issues("open")] == [True]
    assert "report.md" in run.summary
    assert "error" in dict(run.annotations)


def test_gate_and_settle_work_around_a_step_of_ones_own(hosted, model, act):
    hosted.job("nightly", job_text("publish: {as: push}", prompt="Use `a` # and $x, as typed."))
    model.script(write("report.md", "Findings"), DONE)
    run = act.run(workflow(hosted, HALVES))
    assert (run.code, run.outputs["settle"]["outcome"]) == (0, "delivered"), run.log
    assert "Use `a` # and $x, as typed." in model.requests[0].prompt
    assert hosted.ledger("nightly")[-1]["cost_source"] == "reported"


def test_an_inline_command_job_is_named_after_its_matrix_leg(hosted, model, act):
    inline = "".join(f"            {line}\n" for line in job_text(command("true")).splitlines())
    run = act.run(workflow(hosted, ROOT_STEP.replace("job: nightly\n", f"prompt: |\n{inline}") + INLINE))
    assert (run.code, model.requests) == (0, []), run.log
    names = hosted.remote_git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/watchclock/jobs").split()
    assert [(name.startswith("nightly-work-"), name[-3:]) for name in names] == [(True, "-en"), (True, "-ja")]
    assert hosted.ledger(names[0])[-1]["outcome"] == "delivered"
