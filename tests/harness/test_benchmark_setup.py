"""The benchmarks still set up, and their commands still do the work. Nothing here is timed."""

import importlib

import pytest

from support.project import ROOT


# `install` is left out: it downloads every library twice.
@pytest.mark.parametrize(
    "name", ["tick", "age", "decade", "git", "heartbeat", "guard", "explain", "request", "sandbox", "watch"]
)
def test_a_benchmark_runs_on_small_inputs(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    bench = importlib.import_module("measuring").Bench(tmp_path, rehearsal=True)
    figures = list(importlib.import_module(f"cases.{name}").measure(bench))
    assert figures
    if name in {"git", "watch"}:  # These are counts, which no other work on the machine can move.
        assert [figure for figure in figures if not figure.holds] == []
