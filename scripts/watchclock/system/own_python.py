"""Starts our own modules in another process, where no file of the workspace can take the place of one."""

import json
import sys
from pathlib import Path

import watchclock


def own_folders() -> list[str]:
    """Where this package and its libraries are."""
    libraries = [entry for entry in sys.path if Path(entry).is_absolute() and _holds_libraries(Path(entry))]
    return list(dict.fromkeys([str(Path(watchclock.__file__).resolve().parents[1]), *libraries]))


def python_command(module: str, *args: str) -> list[str]:
    """Runs one of our modules with this process's libraries, whatever the working directory and environment hold."""
    path = json.dumps(own_folders(), ensure_ascii=False)  # Double quotes stay readable inside a shell's single ones.
    start = f'import sys, runpy; sys.path += {path}; runpy.run_module("{module}", run_name="__main__")'
    return [sys.executable, "-I", "-S", "-c", start, *args]


def _holds_libraries(folder: Path) -> bool:
    return folder.name in {"site-packages", "dist-packages"} or any(folder.glob("*.dist-info"))
