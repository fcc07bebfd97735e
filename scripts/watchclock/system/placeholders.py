"""The empty files that Claude Code makes, and hides from git, under `allowed_non_write_users`."""

from pathlib import Path

PROJECT_FILES = frozenset(
    {"bunfig.toml", "package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml"}
    | {".gitmodules", ".yarnrc", ".yarnrc.yml"}
)
# These often hold credentials, so they stay hidden even when the work fills them.
_PRIVATE_FILES = frozenset(
    {".npmrc"}
    | {f".env{stage}{end}" for stage in ("", ".development", ".test", ".production") for end in ("", ".local")}
)


def placeholders(git_folder: Path) -> frozenset[str]:
    """Their paths, if Claude Code has hidden them in this repository."""
    try:
        lines = (git_folder / "info" / "exclude").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return frozenset()
    hidden = {line.removeprefix("/") for line in lines}
    return (PROJECT_FILES | _PRIVATE_FILES) & hidden if {"bunfig.toml", "package.json"} <= hidden else frozenset()
