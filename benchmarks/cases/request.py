"""The size of the first request to the model: a job with no keys, against bare `claude -p` with the same prompt."""

import contextlib

from figures import size_ratio

from support.claude import Claude
from support.model import Model

PROMPT = "Summarise README.md."


def measure(bench):
    project = bench.project("project")
    project.job("summary", PROMPT)
    with contextlib.closing(Model()) as model:
        claude = Claude(project.home, model)
        model.script("RESULT done=1 stopped=0")
        assert claude.bare(project.path, PROMPT).code == 0
        bare = model.requests[0]
        model.requests.clear()
        result = project.watchclock("run", "summary", env=claude.env)
        assert result.json["outcome"] == "unverified", result
    yield size_ratio("a job's first request / that of bare `claude -p`", model.requests[0].size, bare.size, 0.55)
