"""One job of a workflow run: a fresh machine with its own checkout, clock and link, which runs one command."""

import json
import shutil
import tempfile
import threading
from datetime import timedelta
from pathlib import Path

from campaign.link import Crash, Link
from campaign.rates import CLOCK_ERROR_HOURS
from watchclock.base.errors import WatchclockError
from watchclock.system.environment import Environment
from watchclock.system.github.client import GitHub
from watchclock.system.site import Site

current = threading.local()  # Its `machine` is for the stand-ins, which the product calls with no word of one.


class Machine:
    def __init__(self, runner, *, may_write=True):
        self.runner = runner
        self.world = runner.world
        self.link = Link(self.world, runner.step, may_write=may_write)
        self.started = self.world.clock.now()
        self.clone = None
        self.folder = Path(tempfile.mkdtemp(dir=self.world.folder))
        self._clock_error = timedelta()

    def run(self, command):
        """What `command(site)` answers, or None if it crashed or ended with an error."""
        world, current.machine = self.world, self
        if world.strikes("wrong_clock"):
            self._clock_error = world.random.choice((-1, 1)) * timedelta(hours=world.random.choice(CLOCK_ERROR_HOURS))
            world.note_trouble(f"a clock that is off by {self._clock_error}")
        workflow = self.runner.workflow
        try:
            answer = command(self._site())
        except Crash:
            return None
        except WatchclockError:  # Any other error would reach a user as a traceback, so it ends the campaign.
            world.struck["error exit"] += 1
            if self.link.faults:
                # Once is no trouble, since the next tick does the work, unless a run is left half done.
                if self.link.faults > 1 or workflow in world.failing_workflows or self.runner.has_begun_work:
                    world.note_trouble("a command that a fault ended", self.started)
                world.failing_workflows.add(workflow)
            return None
        else:
            world.failing_workflows.discard(workflow)
            if self.link.faults and getattr(answer, "outcome", None) == "failed":
                world.note_trouble("a run that a fault made red")
            return answer
        finally:
            shutil.rmtree(self.folder)

    def _site(self):
        world, runner = self.world, self.runner
        variables = world.github.env | world.variables | runner.variables
        variables |= {"GITHUB_SHA": world.remote.resolve("main"), "RUNNER_TEMP": str(self.folder)}
        if runner.payload:
            (event := self.folder / "event.json").write_text(json.dumps(runner.payload))
            variables["GITHUB_EVENT_PATH"] = str(event)
        site = Site(world.folder, Environment(variables), self._now, world.clock.sleep)
        site.github = GitHub(world.github.full_name, self.link.send, world.clock.sleep)
        self.clone = world.check_out(self, site)
        return site

    def _now(self):
        return (self.world.clock.now() + self._clock_error).replace(microsecond=0)
