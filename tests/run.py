"""Installs what the checks need under .cache/ and runs them all: `python tests/run.py [--quick] [pytest options]`."""

import os
import subprocess
import sys
from pathlib import Path

from dev_environment import CACHE, ROOT, enter_environment

QUICK = ("ruff check", "ruff format", "pytest")


def checks(pytest_arguments):
    workflows = sorted([*Path().glob(".github/workflows/*.yml"), *Path().glob("workflows-templates/*.yml")])
    actions = sorted([*Path().glob("action.yml"), *Path().glob("actions/*/action.yml")])
    workers = min((os.cpu_count() or 1) + 1, 8)  # The spare one works while another waits for a process.
    return {
        "ruff check": ["ruff", "check"],
        "ruff format": ["ruff", "format", "--check"],
        "mypy": ["mypy", "--strict"],
        "import-linter": ["lint-imports"],
        "actionlint": ["actionlint", *workflows],
        "zizmor": ["zizmor", "--offline", "--quiet", "--config", ".github/zizmor.yml", *actions, *workflows],
        "pytest": ["pytest", "--numprocesses", str(workers), "--dist", "worksteal", *pytest_arguments],
    }


def main():
    enter_environment()
    from support.claude import pinned_cli
    from support.sandbox import sandbox_runtime
    from support.tools import ensure_system_packages, ensure_workflow_tools

    os.chdir(ROOT)
    tools = CACHE / "tools"
    os.environ["PATH"] = os.pathsep.join([f"{sys.prefix}/bin", os.environ["PATH"], str(tools / "bin")])
    ensure_workflow_tools(tools)
    chosen, failed = checks(sys.argv[1:]), []
    if "--quick" in sys.argv:
        chosen = {name: chosen[name] for name in QUICK}
    else:
        failed = ensure_system_packages()
        pinned_cli()
        sandbox_runtime()
    for name, command in chosen.items():
        print(f"== {name}", flush=True)
        if subprocess.run(command).returncode:
            failed.append(name)
    print(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
