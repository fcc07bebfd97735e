"""`explain` on a 50 MB log, against a process that only loads it."""

import itertools
import json

from figures import MB, size_ratio, time_ratio
from measuring import python

from support.project import ROOT

SAMPLE = ROOT / "tests" / "agent" / "endings" / "clean-parallel-calls.json"
LINE = '   120\t    return {"名前": name, "path": path}  # what a Read gives back\n'
RESULT_LINES = (1, 3, 10, 30, 100)  # The tool results take these lengths in turn.
LOAD_FILE = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"
LOAD_LINES = "import json, sys; [json.loads(line) for line in open(sys.argv[1], encoding='utf-8')]"


def measure(bench):
    project, size = bench.project("project"), bench.size(50 * MB)
    project.write("execution.json", json.dumps(_messages(size, indent=2), ensure_ascii=False, indent=2))
    for name, length in {"stream.jsonl": size, "tenth.jsonl": size // 10}.items():
        project.write(name, "".join(f"{json.dumps(message, ensure_ascii=False)}\n" for message in _messages(length)))

    def explain(name):
        return python(project, "-m", "watchclock", "explain", name, "--json", says='"cost_usd": 0.015')

    loads = python(project, "-c", LOAD_FILE, "execution.json"), python(project, "-c", LOAD_LINES, "stream.jsonl")
    explains = map(explain, ("execution.json", "stream.jsonl", "tenth.jsonl"))
    load_file, load_lines, file, stream, tenth = bench.compare(*loads, *explains, rounds=7)
    yield time_ratio("a 50 MB execution file / loading it", file, load_file, 1.5)
    yield time_ratio("a 50 MB stream log / loading its lines", stream, load_lines, 1.5)
    yield size_ratio("memory for a stream log: 50 MB / 5 MB", stream.memory, tenth.memory, 1.1)


def _messages(size, indent=None):
    """A real session, with one of its tool calls repeated until the log has `size` bytes."""
    opening, *middle, last_words, closing = json.loads(SAMPLE.read_bytes())
    call, answer = (next(message for message in middle if message["type"] == kind) for kind in ("assistant", "user"))
    messages = [opening]
    for number, lines in enumerate(itertools.cycle(RESULT_LINES)):
        use = {**call["message"]["content"][0], "id": f"toolu_{number}"}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": LINE * lines}
        turn = [
            {**call, "message": {**call["message"], "id": f"msg_{number}", "content": [use]}},
            {**answer, "message": {**answer["message"], "content": [result]}},
        ]
        messages += turn
        size -= len(json.dumps(turn, ensure_ascii=False, indent=indent).encode())
        if size <= 0:
            break
    return [*messages, last_words, closing]
