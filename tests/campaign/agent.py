"""A scripted agent, in place of Claude Code. It adds a report, and edits, renames and deletes the day's files."""

from datetime import timedelta

from campaign import oracle
from campaign.machine import current
from support.github.records import Lag
from support.outbox import file_text
from watchclock.base.ending import Ending
from watchclock.base.markers import work_marker
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line

WORK_SECONDS = (60, 1200)
ANSWER = "Use the second source."


def days_files(slot):
    """What people leave for a slot: a page to edit, a draft to rename and a scrap to delete."""
    return {f"desk/{slot[:10]}-{name}": f"The {name} of {slot}\n" for name in ("page", "draft", "scrap")}


def run_claude(run, args, prompt_file):
    machine, runner, world = current.machine, current.machine.runner, current.machine.world
    deadline = machine.started + world.job.limits.timeout
    machine.link.step("before the work")
    if world.clock.now() < world.signed_out_until:
        world.note_trouble("a refused token")
        return Ending(Cause.AUTH, "Claude answered 401.", "Renew the token.", cost_usd=0.0)
    cost = round(world.random.uniform(0.4, 1) * world.job.limits.usd_per_run, 2)
    world.agent_runs.append((run.claim, cost))
    report = oracle.report_path(run.claim["slot"], [item.name for item in run.items], len(world.agent_runs))
    is_answered = ANSWER in prompt_file.read_text()
    world.struck["answer in a prompt"] += is_answered
    world.clock.sleep(world.random.uniform(*WORK_SECONDS))
    machine.link.step("during the work")
    said = "RESULT done=1 stopped=0"
    # Only a job's own checks can tell saved work that is half done from saved work that needs nothing more.
    if runner.only_claims or (not machine.clone.has_edits() and world.strikes("only_claims")):
        world.note_trouble("an agent that did nothing")
    elif not is_answered and world.strikes("asks"):
        world.note_trouble("an agent's question")
        world.questions[run.claim["slot"]] = world.clock.now()
        _change_files(machine, run, _edit(machine.clone, run, report))
        said = 'RESULT done=0 stopped=1 reason="Which source should I use?"'
    elif world.kind == "own-pr" and world.clock.now() >= deadline:
        # Nothing but its timeout can stop an agent that holds a token of its own.
        return Ending(Cause.INTERRUPTED, "The run timed out.")
    else:
        runner.do_the_work(machine, run, report)
    machine.link.step("after the work")
    return Ending(cost_usd=cost, result=parse_result_line(said))


def do_the_work(machine, run, report):
    world, clone = machine.world, machine.clone
    changes = world.work[report] = {report: f"{report}\n"}
    if run.job.publishes:
        changes |= _edit(clone, run, report) | _rename_and_delete(clone, run)
        _change_files(machine, run, changes)
    elif world.kind == "own-pr":
        body = world.random.choice([work_marker(run.claim["work"][0]), "It forgot the marker."])
        head = f"claude/{len(world.work)}"
        pull = world.github.add_pull("The report", body, "claude[bot]", head, files=changes)
        pull.lag = Lag(0, world.clock.now() + timedelta(seconds=machine.link.lag()))
    elif world.kind == "digest":
        (run.here.outbox / "1.md").write_text(file_text("issue", report, title="The digest"))
    else:
        (run.here.outbox / "1.md").write_text(file_text("comment", report))
        (run.here.outbox / "2.md").write_text(file_text("edit", "", add="seen", remove="todo"))


def _edit(clone, run, report):
    page, _, _ = days_files(run.claim["slot"])
    return {page: f"Revised for {report}\n"} if clone.read(page) else {}


def _rename_and_delete(clone, run):
    _, draft, scrap = days_files(run.claim["slot"])
    text = clone.read(draft)
    return {draft: None, draft.replace("desk/", "filed/"): text, scrap: None} if text else {}


def _change_files(machine, run, changes):
    for path, text in changes.items() if run.job.publishes else ():
        machine.clone.write(path, text)
