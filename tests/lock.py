"""Rewrites the hash-pinned locks from pyproject.toml, at the newest versions: `python tests/lock.py` (needs uv)."""

import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCKS = {
    "scripts/requirements.txt": ["--no-dev"],
    "scripts/requirements-notify.txt": ["--no-dev", "--extra", "notify"],
    "scripts/requirements-uv.txt": ["--only-group", "installer"],
    "tests/requirements.txt": ["--all-extras"],
}


def main():
    # All are cut from one resolution, so the tests run on the versions that users get. Its uv.lock is thrown away,
    # because it names the index that it was made from.
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "pyproject.toml", folder)
        subprocess.run(["uv", "lock"], cwd=folder, check=True)
        for lock, selection in LOCKS.items():
            export = ["uv", "export", "--frozen", "--no-header", "--no-annotate", "--no-emit-project", *selection]
            (ROOT / lock).write_bytes(subprocess.check_output(export, cwd=folder))


if __name__ == "__main__":
    main()
