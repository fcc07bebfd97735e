"""The state file grew until the next run picked a stale to-do. `state` carries it over, and `max_lines` bounds it."""

from support.ticking import DAILY, day, job_text, said


def test_only_a_state_that_passes_is_handed_on(hosted):
    hosted.commit(files={"STATE.md": "seed\n"})
    hosted.job(
        "nightly",
        job_text(DAILY, "state: [STATE.md]", "expect: [{file: {path: STATE.md, changed: true, max_lines: 2}}]"),
    )

    def run(number, state):
        runner = hosted.clone(depth=1).on_actions(run_id=number)
        prompt = runner.watchclock("gate", "nightly", now=day(number)).json["prompt"]
        restored = runner.read("STATE.md")
        assert restored.strip() in prompt
        runner.write("STATE.md", state)
        return restored, said(runner.watchclock("settle", "nightly", now=day(number)))

    assert run(1, "next: b\n") == ("seed\n", "delivered")
    assert run(2, "stale\n" * 3) == ("next: b\n", "failed missing-artifact")
    assert run(3, "next: b\n") == ("next: b\n", "failed missing-artifact")
    assert hosted.remote_git("show", "main:STATE.md") == "seed"
