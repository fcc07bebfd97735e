"""Plays actions/upload-artifact. Like it, this leaves out hidden files and empty folders, and loses modes and links."""

import glob
import json
import os
import shutil
import sys
import zlib
from fnmatch import fnmatchcase
from pathlib import Path

INPUTS = json.loads(os.environ["ALL_INPUTS"])
ARTIFACTS = Path(os.environ["STANDIN_ARTIFACTS"])
FORBIDDEN = set('":<>|*?\r\n')


def fail(message):
    print(f"::error::{message}")
    sys.exit(1)


def files_under(path):
    if path.name.startswith(".") and INPUTS["include-hidden-files"] != "true":
        return []
    return [file for child in sorted(path.iterdir()) for file in files_under(child)] if path.is_dir() else [path]


def search():
    """The files, and the folder that their names in the artifact are relative to."""
    lines = [line.strip() for line in INPUTS["path"].splitlines() if line.strip()]
    patterns = [Path(line).expanduser().absolute() for line in lines if not line.startswith("!")]
    excluded = [Path(line[1:]).absolute() for line in lines if line.startswith("!")]
    matches = [match for each in patterns for match in glob.glob(str(each), recursive=True, include_hidden=True)]  # noqa: PTH207
    files = {file for match in matches for file in files_under(Path(match))}
    files = {file for file in files if not any(fnmatchcase(f"{file}/", f"{each}/*") for each in excluded)}
    starts = [next(path for path in (each, *each.parents) if not glob.has_magic(str(path))) for each in patterns]
    root = Path(os.path.commonpath(starts))
    return files, root.parent if root.is_file() else root


def main():
    name, (files, root) = INPUTS["name"], search()
    if not files:
        message = f"No files were found with the provided path: {INPUTS['path']}. No artifacts will be uploaded."
        if INPUTS["if-no-files-found"] == "error":
            fail(message)
        print(f"::warning::{message}" if INPUTS["if-no-files-found"] == "warn" else message)
        return
    if INPUTS["archive"] == "false":  # One file goes up as it is, under its own name.
        if len(files) > 1:
            fail("Only one file can be uploaded without an archive.")
        name = next(iter(files)).name
    if set(name) & (FORBIDDEN | set("\\/")) or any(FORBIDDEN & set(str(file.relative_to(root))) for file in files):
        fail(f"The artifact {name}, or a path in it, contains a character that is not allowed.")
    # A new attempt of the run may use a name again.
    index = ARTIFACTS.with_suffix(".json")
    known, attempt = json.loads(index.read_text()) if index.exists() else {}, os.environ["GITHUB_RUN_ATTEMPT"]
    if known.get(name, {}).get("attempt") == attempt and INPUTS["overwrite"] != "true":
        fail("Failed to CreateArtifact: (409) Conflict: an artifact with this name already exists on the workflow run")
    shutil.rmtree(ARTIFACTS / name, ignore_errors=True)
    for file in files:
        target = ARTIFACTS / name / file.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    known[name] = {"attempt": attempt, "id": str(zlib.crc32(repr((name, attempt, known)).encode()))}
    index.write_text(json.dumps(known))
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        print(f"artifact-id={known[name]['id']}", file=outputs)


if __name__ == "__main__":
    main()
