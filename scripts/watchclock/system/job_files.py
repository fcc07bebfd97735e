"""A remote repository's workflows and job files, in one fetch and with no checkout of the rest."""

from pathlib import Path, PurePosixPath

from watchclock.base.errors import GitError
from watchclock.base.yaml_document import MAX_BYTES
from watchclock.system.environment import Environment
from watchclock.system.git import Git
from watchclock.system.remotes import remote_at

# The history tells since when a job has had its schedule. A job older than this many commits seems as old as they are.
_DEPTH = 300
_FOLDERS = (".github/watchclock/", ".github/workflows/")


def fetch_job_files(url: str, folder: Path, env: Environment) -> None:
    """Makes the empty `folder` a clone whose work tree holds only those files, as plain files."""
    git = Git(folder, env)
    remote = remote_at(git, url)
    options = ("--quiet", "--no-checkout", "--no-tags", "--origin=origin", f"--depth={_DEPTH}")
    try:
        git.run("clone", *options, f"--filter=blob:limit={MAX_BYTES + 1}", "--", remote.url, ".", remote=remote)
    except GitError as error:
        remedy = "Check its name, and that git or GITHUB_TOKEN may read it."
        raise GitError(error.fault, remedy, output=error.output) from None
    if git.commit_of("HEAD") is None:
        return
    files = git.tree("HEAD")
    # Asking for a file that was too large to come along would fetch it.
    listing = git.text("rev-list", "--objects", "--missing=allow-any", "--no-object-names", "--no-walk", "HEAD")
    here = set(listing.split())
    paths = [path for path, blob in files.items() if blob in here and _stays_inside(path)]
    written = _write(git, {path: files[path] for path in paths if path.startswith(_FOLDERS)})
    # A workflow may name a job file in any folder.
    _write(git, {path: files[path] for path in paths if path.lower().endswith(".md") and _named(path, written)})


def _stays_inside(path: str) -> bool:
    return not path.startswith("/") and not {"..", ".git"} & set(PurePosixPath(path.lower()).parts)


def _named(path: str, text: bytes) -> bool:
    """By its whole path or, as a matrix does, by its folder and its name apart."""
    parts = PurePosixPath(path)
    return all(word.encode(errors="replace") in text for word in (parts.stem, str(parts.parent)))


def _write(git: Git, blobs: dict[str, str]) -> bytes:
    contents = [data or b"" for data in git.blobs(list(blobs.values()))]
    for path, data in zip(blobs, contents, strict=True):
        (git.root / path).parent.mkdir(parents=True, exist_ok=True)
        (git.root / path).write_bytes(data)
    return b"\n".join(contents)
