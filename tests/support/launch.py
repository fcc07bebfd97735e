"""Plans a launch without gate or settle, and starts the real CLI with it."""

import subprocess

from watchclock.agent.launch import Brief, plan_launch
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.outputs.engine import outputs_of


class Desk:
    """A workspace, with a run's private folder beside it."""

    def __init__(self, directory, name="work"):
        self.workspace = directory / name
        self.folder = directory / "run"
        self.log = directory / "log.jsonl"
        self.home = directory / "home"
        self.workspace.mkdir()

    def write(self, files):
        for path, content in files.items():
            (self.workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def plan(self, keys="", prompt="Do the work.", values=None, **brief):
        job = parse_job(f"---\n{keys}\n---\n{prompt}\n", "job.md", "job", parse_config()).bound(values or {})
        brief["outputs"] = [rule for output in outputs_of(job) for rule in output.house_rules()]
        return plan_launch(Brief(job, self.workspace, self.folder, variables_of_user={"HOME": str(self.home)}, **brief))

    def start(self, claude, launch, *more_flags, env=None):
        launch.write()
        with launch.prompt_file.open("rb") as prompt, self.log.open("wb") as log:
            return subprocess.Popen(
                [claude.executable, *launch.args, *more_flags],
                stdin=prompt,
                stdout=log,
                cwd=self.workspace,
                env={"HOME": str(claude.home), **(env or claude.env)},
            )

    def run(self, claude, launch, *more_flags, env=None):
        with self.start(claude, launch, *more_flags, env=env) as process:
            try:
                process.wait(120)
            finally:
                process.kill()
