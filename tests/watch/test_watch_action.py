from pathlib import Path

from support.watching import starting, workflow

TEMPLATE = Path(__file__).parents[2] / "workflows-templates" / "watch.yml"


def test_the_template_reports_a_job_that_never_started_and_starts_it(hosted, github, act):
    files = {
        ".github/watchclock/nightly.md": "---\nschedule: '0 * * * *'\nrun: echo done\n---\n",
        ".github/workflows/nightly.yml": workflow(starting("nightly")),
        ".github/workflows/watch.yml": TEMPLATE.read_text(),
    }
    hosted.commit("Add a job", files=files, date="2025-01-01T00:00:00Z")
    hosted.push()
    github.add_workflow("nightly.yml")
    run = act.run(".github/workflows/watch.yml")
    assert run.code != 0, run.log
    assert [issue.title for issue in github.issues()] == ["watchclock: nightly has never started"], run.log
    assert [each.event for each in github.runs] == ["workflow_dispatch"]
    assert "never-started" in run.summary
