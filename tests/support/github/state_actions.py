"""Workflows and their runs."""

from datetime import timedelta
from pathlib import PurePosixPath

from support.github.records import PERSON, Job, Run, Workflow


class Actions:
    def add_workflow(self, file="nightly.yml", name=None, state="active", dispatchable=True, at="2020-01-01T00:00:00Z"):
        path = PurePosixPath(file if "/" in file else f".github/workflows/{file}")
        self.workflows.append(
            Workflow(next(self._ids), name or path.stem, str(path), state, self._at(at), dispatchable)
        )
        return self.workflows[-1]

    def add_run(
        self,
        workflow="nightly.yml",
        conclusion="success",
        status="completed",
        event="schedule",
        at=None,
        seconds=60,
        run_id=None,
        attempt=1,
        branch=None,
        actor=PERSON,
        inputs=None,
        jobs=None,
        cancellable=True,
    ):
        """A run that began `at` and took `seconds`. `jobs` is {job name: {step name: conclusion}}."""
        if not isinstance(workflow, Workflow):
            workflow = self.workflow(workflow) or self.add_workflow(workflow)
        at, branch, ended = self._at(at), branch or self.default_branch, status == "completed"
        conclusion = conclusion if ended else None
        if jobs is None:
            jobs = {} if conclusion == "startup_failure" else {"work": {"Run": conclusion}}
        run = Run(
            id=run_id or next(self._ids),
            workflow=workflow,
            event=event,
            status=status,
            conclusion=conclusion,
            branch=branch,
            head_sha=self.git.resolve(branch) or "0" * 40,
            actor=actor,
            attempt=attempt,
            created_at=at,
            updated_at=at + timedelta(seconds=seconds if ended else 0),
            inputs=inputs or {},
            cancellable=cancellable,
            jobs=[
                Job(next(self._ids), name, _job_conclusion(steps, conclusion), steps) for name, steps in jobs.items()
            ],
        )
        self.runs.append(run)
        return run


def _job_conclusion(steps, run_conclusion):
    passed = run_conclusion and set(steps.values()) - {"skipped"} == {"success"}
    return "success" if passed else run_conclusion
