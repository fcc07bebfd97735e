"""Installs what the checks need under .cache/ and runs them all: `python tests/run.py [pytest arguments]`."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
LOCK = ROOT / "tests" / "requirements.txt"


def enter_environment():
    """Starts this script again in the development environment, which the launchers' own code builds."""
    sys.path.insert(0, str(ROOT / "scripts"))
    from _launcher import LINKS_FILE, SCRIPTS, python_of, site_packages

    key = hashlib.sha256(LOCK.read_bytes() + ascii([sys.version, SCRIPTS]).encode()).hexdigest()
    environment = str(CACHE / f"dev-{key[:16]}")
    if sys.prefix != environment:
        from _bootstrap import set_up

        python, links = Path(python_of(environment)), Path(site_packages(environment), LINKS_FILE)
        set_up(environment, str(LOCK), [SCRIPTS], lambda: python.exists() and links.exists())
        os.execv(python, [python, __file__, *sys.argv[1:]])


def checks(pytest_arguments):
    workflows = sorted([*Path().glob(".github/workflows/*.yml"), *Path().glob("workflows-templates/*.yml")])
    actions = sorted([*Path().glob("action.yml"), *Path().glob("actions/*/action.yml")])
    return {
        "ruff check": ["ruff", "check"],
        "ruff format": ["ruff", "format", "--check"],
        "mypy": ["mypy", "--strict"],
        "import-linter": ["lint-imports"],
        "actionlint": ["actionlint", *workflows],
        "zizmor": ["zizmor", "--offline", "--quiet", "--config", ".github/zizmor.yml", *actions, *workflows],
        "pytest": ["pytest", "--numprocesses", "auto", "--maxprocesses", "8", *pytest_arguments],
    }


def main():
    enter_environment()
    from support.tools import ensure_chromium, ensure_workflow_tools

    os.chdir(ROOT)
    tools = CACHE / "tools"
    os.environ["PATH"] = os.pathsep.join([f"{sys.prefix}/bin", os.environ["PATH"], str(tools / "bin")])
    ensure_workflow_tools(tools)
    failed = [] if ensure_chromium() else ["chromium"]
    for name, command in checks(sys.argv[1:]).items():
        print(f"== {name}", flush=True)
        if subprocess.run(command).returncode:
            failed.append(name)
    print(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
