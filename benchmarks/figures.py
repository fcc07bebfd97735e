"""A measured figure beside its target, as a row of a Markdown table."""

from dataclasses import dataclass

MB = 1_000_000
_ROW = "| {:<9} | {:<62} | {:<36} | {:<16} | {:<6} |"
HEADER = "\n".join([_ROW.format("Name", "Work", "Measured", "Target", "Result"), _ROW.format(*["---"] * 5)])


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    target: str
    holds: bool

    def row(self, name):
        return _ROW.format(name, self.work, self.measured, self.target, "ok" if self.holds else "MISSED")


def time_ratio(work, cost, baseline, most):
    """Wall time decides. CPU time stands beside it, since other work on the machine disturbs that less."""
    wall, cpu = cost.wall / baseline.wall, cost.cpu / baseline.cpu
    measured = f"{wall:.2f} x ({cost.wall * 1000:.0f} / {baseline.wall * 1000:.0f} ms), CPU {cpu:.2f} x"
    return Figure(work, measured, f"at most {most} x", wall <= most)


def cpu_ratio(work, cpu, baseline, most):
    measured = f"CPU {cpu / baseline:.2f} x ({cpu * 1000:.0f} / {baseline * 1000:.0f} ms)"
    return Figure(work, measured, f"at most {most} x", cpu / baseline <= most)


def kilobytes(work, size, most):
    return Figure(work, f"{size / 1000:.1f} kB", f"at most {most} kB", size <= most * 1000)


def extra_time(work, cost, baseline, most_ms):
    wall, cpu = ((cost.wall - baseline.wall) * 1000, (cost.cpu - baseline.cpu) * 1000)
    return Figure(work, f"{wall:.0f} ms more, CPU {cpu:.0f} ms", f"at most {most_ms} ms", wall <= most_ms)


def size_ratio(work, size, baseline, most):
    unit, scale = ("MB", MB) if baseline >= MB else ("kB", 1000)
    measured = f"{size / baseline:.2f} x ({size / scale:.1f} / {baseline / scale:.1f} {unit})"
    return Figure(work, measured, f"at most {most} x", size / baseline <= most)


def memory(work, costs, under_mb):
    peak = max(cost.memory for cost in costs) / MB
    return Figure(work, f"{peak:.0f} MB", f"under {under_mb} MB", peak < under_mb)


def count(work, found, most):
    return Figure(work, str(found), f"at most {most}", found <= most)
