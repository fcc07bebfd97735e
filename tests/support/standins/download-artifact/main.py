"""Plays actions/download-artifact. A missing name or id fails. A pattern that matches nothing does not."""

import json
import os
import shutil
import sys
from fnmatch import fnmatchcase
from pathlib import Path

INPUTS = json.loads(os.environ["ALL_INPUTS"])
ARTIFACTS = Path(os.environ["STANDIN_ARTIFACTS"])


def chosen():
    index = ARTIFACTS.with_suffix(".json")
    known = json.loads(index.read_text()) if index.exists() else {}
    if INPUTS["name"]:
        return [name for name in known if name == INPUTS["name"]]
    if INPUTS["artifact-ids"]:
        return [name for name in known if known[name]["id"] in INPUTS["artifact-ids"].replace(",", " ").split()]
    return [name for name in known if fnmatchcase(name, INPUTS["pattern"] or "*")]


def main():
    names, folder = chosen(), Path(INPUTS["path"]).expanduser().absolute()
    if not names and (wanted := INPUTS["name"] or INPUTS["artifact-ids"]):
        print(f"::error::Unable to download artifact(s): Artifact not found for name: {wanted}")
        sys.exit(1)
    for name in names:
        has_own_folder = len(names) > 1 and INPUTS["merge-multiple"] != "true"
        shutil.copytree(ARTIFACTS / name, folder / name if has_own_folder else folder, dirs_exist_ok=True)
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        print(f"download-path={folder}", file=outputs)


if __name__ == "__main__":
    main()
