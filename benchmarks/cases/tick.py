"""A tick that finds its slot done, against importing PyGithub."""

from figures import memory, time_ratio
from jobs import NOW, QUARTER, install
from measuring import launcher, python

DONE = '"reason": "done"'
COMMAND_JOB = '---\nschedule: "7 * * * *"\nrun: "true"\n---\n'


def measure(bench):
    local = bench.project("local")
    local.job("backup", COMMAND_JOB)
    launcher(local, "run", "backup", "--now", NOW, says='"outcome": "delivered"').run()
    ticks = {"`run` skips, a command job, local ledger": launcher(local, "run", "backup", "--now", NOW, says=DONE)}
    for age, slots in {"30 slots": 30, "a year of hourly slots": bench.size(4 * QUARTER)}.items():
        by_cron = install(bench.project(f"slots-{slots}"), slots)
        on_actions = by_cron.clone(depth=1).on_actions()
        ticks[f"`run` skips, {age}"] = launcher(by_cron, "run", "research", "--now", NOW, says=DONE)
        ticks[f"`gate` skips, {age}"] = launcher(on_actions, "gate", "research", "--alert", "--now", NOW, says=DONE)
    baseline, *costs = bench.compare(python(by_cron, "-c", "import github"), *ticks.values())
    for work, cost in zip(ticks, costs, strict=True):
        yield time_ratio(f"{work} / `import github`", cost, baseline, 1.0)
    yield memory("the largest of these", costs, 80)
