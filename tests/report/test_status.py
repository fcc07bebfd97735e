"""`watchclock status`, from the command line."""

import pytest
from rich.cells import cell_len

from support.example_ledgers import DAILY, NOW, ran, store

JOBS = ".github/watchclock"
INLINE = """\
on: {schedule: [{cron: "5 7 * * *"}]}
jobs:
  work:
    runs-on: ubuntu-latest
    steps: [{uses: OWNER/watchclock@v1, with: {name: inline, prompt: Tidy up.}}]
"""


def by_name(result):
    return {job["name"]: job for job in result.json["jobs"]}


def test_a_real_run_and_a_pause_are_shown(project):
    project.job("send", '---\nschedule: "0 5 * * *"\nrun: "true"\nlimits: {usd_per_day: 2}\n---\n')
    project.watchclock("run", "send", now=NOW)

    assert project.watchclock("status", now=NOW).json["jobs"] == [
        {
            "name": "send",
            "slots": [{"slot": "2026-10-15T05:00:00Z", "outcome": "delivered", "cause": None, "cost_usd": 0}],
            "next_due": "2026-10-16T05:00:00Z",
            "paused": False,
            "spend": {"day": {"usd": 0, "limit": 2}, "month": {"usd": 0, "limit": None}},
            "problems": [],
            "error": None,
        }
    ]
    project.watchclock("pause", "send", now=NOW)
    [job] = project.watchclock("status", now=NOW).json["jobs"]
    assert (job["paused"], job["next_due"], job["problems"][0]["cause"]) == (True, None, "paused-manual")
    assert job["problems"][0]["remedy"] == "Run `watchclock resume send`."


def test_the_kill_switch_leaves_nothing_due(project):
    project.write(f"{JOBS}/docs.md", DAILY)
    [job] = project.watchclock("status", now=NOW, env={"WATCHCLOCK_PAUSED": "1"}).json["jobs"]
    assert (job["paused"], job["next_due"]) == (True, None)


def test_a_job_past_its_end_is_not_called_paused(project):
    project.job("old", '---\nrun: "true"\nlimits: {until: 2026-01-01}\n---\n')
    assert "old  ended" in project.watchclock("status", now=NOW, json=False).stdout


def test_every_job_is_found_wherever_its_file_and_ledger_are(project):
    for name in ("here", "there", "new"):
        project.write(f"{JOBS}/{name}.md", DAILY)
    project.write(".github/workflows/tidy.yml", INLINE)
    store(project, "here", ran(0), "local")
    store(project, "there", ran(0, "empty"))
    store(project, "gone", ran(0, "stopped", run={"workflow": "deleted.yml"}))

    def outcomes(*options):
        jobs = by_name(project.watchclock("status", *options, now=NOW))
        return {name: " ".join(slot["outcome"] for slot in job["slots"]) for name, job in jobs.items()}

    assert outcomes() == {"gone": "stopped", "here": "delivered", "inline": "", "new": "", "there": "empty"}
    assert outcomes("--ledger", "local") == {"here": "delivered", "inline": "", "new": "", "there": ""}
    assert outcomes("Gone", f"{JOBS}/here.md") == {"gone": "stopped", "here": "delivered"}


def test_a_job_is_chosen_by_its_path_outside_the_folder_and_a_typo_is_named(project):
    project.write("ops/日報.md", DAILY.replace("---\n", "---\nname: daily\n", 1))
    store(project, "daily", ran(0, cost=1.5))

    [job] = project.watchclock("status", "ops/日報.md", now=NOW).json["jobs"]
    typo = project.watchclock("status", "dayly")

    assert (job["name"], job["spend"]["month"]) == ("daily", {"usd": 1.5, "limit": 40})
    assert (typo.code, typo.json["remedy"]) == (2, "Did you mean 'daily'?")


BROKEN = {
    "a job file": ("---\nschedul: x\n---\nWork.", ran(0), 2, "bad.md:2: unknown key"),
    "a ledger": (DAILY, b"not json\n", 3, "damaged on line 1"),
    "a ledger of a later format": (DAILY, b'{"v": 2}\n', 3, "Upgrade watchclock"),
}


@pytest.mark.parametrize(("text", "ledger", "code", "said"), BROKEN.values(), ids=BROKEN)
def test_what_is_broken_is_said_and_hides_no_other_job(project, text, ledger, code, said):
    project.write(f"{JOBS}/bad.md", text)
    store(project, "bad", ledger)
    store(project, "good", ran(0))

    result = project.watchclock("status", now=NOW)
    shown = project.watchclock("status", now=NOW, json=False, env={"COLUMNS": 200})

    assert result.code == code and said in by_name(result)["bad"]["error"]
    assert by_name(result)["good"]["slots"][0]["outcome"] == "delivered"
    assert said in shown.stdout and "good" in shown.stdout


def test_a_remote_out_of_reach_is_not_taken_for_a_job_that_never_ran(project):
    project.write(f"{JOBS}/remote.md", DAILY)
    store(project, "mine", ran(0), "local")
    project.git("remote", "set-url", "origin", str(project.directory / "moved.git"))

    everyone, mine = project.watchclock("status", now=NOW), project.watchclock("status", "mine", now=NOW)

    assert (everyone.code, by_name(everyone)["remote"]["spend"]) == (3, None)
    assert mine.code == 0 and "cannot be read" in mine.stderr


@pytest.mark.parametrize("width", [24, 50, 80])
def test_text_fits_the_terminal_and_stays_text(project, width):
    summary = "[bold]太字[/bold][/x]:smile:\x1b[2Jhunter2-hunter2" + "日本語の長い説明です。" * 9
    project.write(f"{JOBS}/docs.md", DAILY)
    project.write(f"{JOBS}/config.yml", "limits: {usd_per_month: 100}")
    store(project, "docs", ran(0, "stopped", "[red]権限がありません" * 3, summary=summary))

    shown = project.watchclock("status", now=NOW, json=False, env={"COLUMNS": width, "MY_TOKEN": "hunter2-hunter2"})

    unwrapped = "".join(shown.stdout.split())
    assert max(map(cell_len, shown.stdout.splitlines())) <= width
    assert "[bold]太字[/bold][/x]:smile:[2J***" + "日本語の長い説明です。" * 9 in unwrapped
    assert "[red]" in unwrapped and "$1.00of$40.00" in unwrapped and "$1.00of$100.00" in unwrapped


def test_no_line_is_a_command_to_the_runner(project):
    store(project, "docs", ran(0, "stopped", summary="::error::forged " * 30))

    shown = project.on_actions().watchclock("status", now=NOW, json=False)

    assert "forged" in shown.stdout
    assert not any(line.lstrip().startswith("::") for line in shown.stdout.splitlines())
