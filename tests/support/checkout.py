"""This project as its users receive it."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = ("action.yml", "actions", "scripts", "workflows-templates", "pyproject.toml", "LICENSE", "README.md")


def copy_checkout(folder):
    """Copies the shipped files as they are now, committed or not, and nothing that running them left behind."""
    for source in (path for path in ROOT.iterdir() if path.name in SHIPPED):
        if source.is_dir():
            shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source, folder)
    return folder


def index_settings():
    """The variables by which this machine reaches PyPI, for the few tests that install from it."""
    prefixes = ("PIP_INDEX_URL", "UV_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {name: value for name, value in os.environ.items() if name.upper().startswith(prefixes)}
