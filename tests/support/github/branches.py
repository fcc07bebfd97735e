"""The git side of the fake: a real bare repository, or a table of branch names for simulations."""

import hashlib
from pathlib import Path

from support.git import FIRST_COMMIT_DATE, OWNER, run_git, signature
from support.github.records import Commit

LOG_FORMAT = "%H %T %P %an %ae %aI %cn %ce %cI %B".replace(" ", "%x1f")
STATUSES = {"A": "added", "D": "removed"}


class BareRepository:
    """A new bare repository whose `main` holds one commit."""

    _first_files = None  # Writing these again is much cheaper than starting git eight times.

    def __init__(self, path):
        self.path = path
        if BareRepository._first_files:
            for name, content in BareRepository._first_files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(content)
            return
        run_git(path.parent, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", path)
        with (path / "config").open("a") as config:
            config.write("[core]\nfsync = none\n")
            config.write("[receive]\nautogc = false\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
        self.commit("main", {"README.md": "# demo\n"}, "Start the project", date=FIRST_COMMIT_DATE)
        files = filter(Path.is_file, path.rglob("*"))
        BareRepository._first_files = {file.relative_to(path): file.read_bytes() for file in files}

    def __call__(self, *args, **options):
        return run_git(self.path, *args, **options)

    def branches(self):
        listing = self("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in listing.splitlines())

    def resolve(self, name):
        """The SHA of the commit that a branch, tag or SHA names, or None."""
        found = self("cat-file", "--batch-check=%(objectname)", stdin=f"{name}^{{commit}}\n".encode())
        return None if " " in found else found

    def set_ref(self, ref, sha):
        self("update-ref", ref, sha)

    def delete(self, branch):
        self("update-ref", "-d", f"refs/heads/{branch}")

    def commit(self, branch, files, message="Work", author=OWNER, date=None, start="main"):
        """Commits {path: text} on `branch`, which begins at `start` if it is new. Returns the SHA."""
        branches = self.branches()
        parent = branches.get(branch) or branches.get(start)
        index = {"GIT_INDEX_FILE": str(self.path / "seed-index")}
        self("read-tree", parent or "--empty", env=index)
        for path, text in files.items():
            blob = self("hash-object", "-w", "--stdin", stdin=text.encode())
            self("update-index", "--add", "--cacheinfo", "100644", blob, path, env=index)
        people = signature("AUTHOR", author, date) | signature("COMMITTER", author, date)
        return self._commit_tree(branch, self("write-tree", env=index), parent, message, people)

    def squash(self, base, head_sha, message, author, date):
        people = signature("AUTHOR", author, date) | signature("COMMITTER", "GitHub <noreply@github.com>", date)
        return self._commit_tree(base, self("merge-tree", "--write-tree", base, head_sha), base, message, people)

    def merge(self, base, head_sha):
        """A merge commit that is on no branch."""
        people = signature("AUTHOR", OWNER) | signature("COMMITTER", "GitHub <noreply@github.com>")
        tree = self("merge-tree", "--write-tree", base, head_sha)
        return self("commit-tree", tree, "-p", base, "-p", head_sha, "-m", f"Merge {head_sha} into {base}", env=people)

    def _commit_tree(self, branch, tree, parent, message, people):
        sha = self("commit-tree", tree, *(["-p", parent] if parent else []), "-m", message, env=people)
        self.set_ref(f"refs/heads/{branch}", sha)
        return sha

    def is_ahead(self, base_sha, head_sha):
        return bool(self("rev-list", "-1", f"{base_sha}..{head_sha}"))

    def log(self, *args):
        entries = [entry.split("\x1f", 9) for entry in self("log", "-z", f"--format={LOG_FORMAT}", *args).split("\0")]
        return [Commit(e[0], e[1], e[2].split(), e[3:6], e[6:9], e[9].rstrip("\n")) for e in entries[:-1]]

    def changes(self, base_sha, head_sha):
        """(path, status, additions, deletions) for what `head_sha` adds to `base_sha`, or to its own parent."""
        span = ["diff", f"{base_sha}...{head_sha}"] if base_sha else ["show", "--format=", "--first-parent", head_sha]
        names = self(*span, "--no-renames", "-z", "--name-status").split("\0")
        letters = dict(zip(names[1::2], names[::2], strict=False))
        counts = [line.split("\t", 2) for line in self(*span, "--no-renames", "-z", "--numstat").split("\0") if line]
        return [
            (path, STATUSES.get(letters[path], "modified"), int(added.strip("-") or 0), int(removed.strip("-") or 0))
            for added, removed, path in counts
        ]


class BranchTable:
    """Branches with no history behind them. The caller's {name: SHA} is shared, so the caller can move them."""

    def __init__(self, table):
        self.table = table

    def branches(self):
        return self.table

    def resolve(self, name):
        return self.table.get(name)

    def set_ref(self, ref, sha):
        """Only branches exist here."""

    def delete(self, branch):
        del self.table[branch]

    def commit(self, branch, files, message="Work", author=OWNER, date=None, start="main"):
        self.table[branch] = hashlib.sha1(repr((self.table.get(branch), branch, files, message)).encode()).hexdigest()
        return self.table[branch]

    def squash(self, base, head_sha, message, author, date):
        return self.commit(base, head_sha, message)

    def is_ahead(self, base_sha, head_sha):
        return base_sha != head_sha

    def log(self, *args):
        return []

    def changes(self, base_sha, head_sha):
        return []
