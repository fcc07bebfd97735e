"""Makes docs/report.png from the tests' example ledgers: `python tools/report_picture.py`."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]


def main():
    from support.browser import chromium
    from support.example_ledgers import NOW, example
    from support.github import BareRepository
    from support.project import Project

    with tempfile.TemporaryDirectory() as name:
        project = Project(Path(name), BareRepository(Path(name, "origin.git")).path)
        example(project)
        page = project.watchclock("report", now=NOW, env={"GITHUB_REPOSITORY": "acme/demo"}).json["output"]
        chromium(page, "--window-size=1180,672", f"--screenshot={ROOT / 'docs/report.png'}")


if __name__ == "__main__":
    main()
