"""Stand-ins for git and the network. Every call takes time on the runner's clock, and can go wrong."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from campaign.rates import LAG_SECONDS, LONG_LAG_SECONDS, RETRY_AFTER_SECONDS
from support.github.branches import BranchTable
from watchclock.base.errors import GitError
from watchclock.base.markers import work_in
from watchclock.ledger.store import Store
from watchclock.system.git import Entry
from watchclock.system.github.client import Reply
from watchclock.system.survey import Survey


@dataclass(frozen=True)
class Commit:
    sha: str
    parent: str | None
    added: frozenset[str]  # Files are only ever added, and a file's path is all that it says.
    message: str


class Remote(BranchTable):
    """The project's commits and branches, shared by the runners and the fake GitHub."""

    def __init__(self):
        super().__init__({})
        self.commits = {}
        self.table["main"] = self.make(None, ["README.md"], "Start the project")

    def make(self, parent, added, message):
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = Commit(sha, parent, frozenset(added), message)
        return sha

    def ancestry(self, sha, since=None):
        while sha not in {None, since}:
            yield self.commits[sha]
            sha = self.commits[sha].parent

    def commit(self, branch, files, message="Work", author=None, date=None, start="main"):
        self.table[branch] = self.make(self.table.get(branch) or self.table[start], files, message)
        return self.table[branch]

    def squash(self, base, head_sha, message, author, date):
        return self.commit(base, self.commits[head_sha].added, message)


class Link:
    """One runner's way to GitHub. `step` is where the runner can crash or freeze."""

    def __init__(self, world, step):
        self.world = world
        self._step = step

    def fetch(self, read):
        answer = self._travel(read)
        if self.world.strikes("failed_fetch"):
            raise GitError("git fetch failed (HTTP 502).")
        return answer

    def push(self, name, write):
        failed = self.world.strikes("server_error")
        lands = not failed or self.world.random.random() < 0.5
        answer = self._write(name, write if lands else lambda: None)
        if failed or self.world.strikes("lost_reply"):
            raise GitError("git push failed (the remote end hung up).")
        return answer

    def send(self, method, path, query, body):
        """A transport for the real client."""
        github, path = self.world.github, urlsplit(path).path

        def request():
            self._arrange_faults(method)
            reply = github.handle(method, path, {name: str(value) for name, value in query.items()}, body, github.token)
            github.faults.clear()
            return reply

        noun = next(word for word in reversed(path.split("/")) if not word.isdigit())
        reply = (
            self._travel(request) if method == "GET" or noun == "graphql" else self._write(f"{method} {noun}", request)
        )
        headers = {name.lower(): value for name, value in reply.headers.items()}
        return Reply(0, {}, "lost") if reply.lost else Reply(reply.status, headers, reply.json)

    def _arrange_faults(self, method):
        world, faults = self.world, self.world.github.faults
        if world.strikes("lost_reply"):
            faults.lose_reply(method, "")
        if method == "POST":
            faults.lag(method, "", seconds=self.lag())
        if world.strikes("rate_limit"):
            faults.rate_limit(method, "", retry_after=world.random.randint(*RETRY_AFTER_SECONDS))
        elif world.strikes("server_error"):
            faults.fail(method, "", applied=world.random.random() < 0.5)

    def lag(self):
        """For how many seconds something new stays out of GitHub's lists."""
        if self.world.strikes("long_lag"):
            return self.world.random.uniform(*LONG_LAG_SECONDS)
        return self.world.random.uniform(*LAG_SECONDS) if self.world.strikes("lag") else 0

    def _write(self, name, write):
        self._step(f"before {name}")
        answer = self._travel(write)
        self._step(f"after {name}")
        return answer

    def _travel(self, action):
        """Other runners act while the request is on its way there, and while the answer is on its way back."""
        self.world.clock.sleep(self.world.random.uniform(0.1, 1))
        answer = action()
        self.world.clock.sleep(self.world.random.uniform(0.1, 1))
        return answer


class RemoteStore(Store):
    def __init__(self, link):
        self._link = link
        self._store = link.world.store

    def read(self, *keys):
        return self._link.fetch(lambda: self._store.read(*keys))

    def files(self, page, paths):
        return self._store.files(page, paths)

    def swap(self, key, page, data, files):
        return self._link.push("ledger write", lambda: self._store.swap(key, page, data, files))

    def show_command(self, key, path):
        return f"git show {key}:{path}"


class RemoteBranches:
    def __init__(self, link):
        self._link = link
        self._remote = link.world.remote

    def tip(self, branch):
        return self._link.fetch(lambda: self._remote.resolve(branch))

    def descends(self, branch, tip, base):
        return any(commit.sha == base for commit in self._remote.ancestry(tip))

    def find_work(self, branch, tip, base, work):
        return next((c.sha for c in self._remote.ancestry(tip, since=base) if work in work_in(c.message)), None)

    def commit(self, parent, patch, edits, message, author, signer):
        added = set(patch.decode().split()).difference(*(commit.added for commit in self._remote.ancestry(parent)))
        return self._remote.make(parent, added, message) if added else None

    def default(self):
        return "main", self.tip("main")

    def workflows_differ(self, old, new):
        return False

    def unlike_the_patch(self, commit, patch):
        return sorted(set(patch.decode().split()).difference(*(each.added for each in self._remote.ancestry(commit))))

    def push(self, commit, branch):
        def fast_forward():
            tip = self._remote.resolve(branch)
            if tip and not self.descends(branch, commit, tip):
                return False
            self._remote.table[branch] = commit
            return True

        return self._link.push("push", fast_forward)


class Checkout:
    """A workspace. A tree is the list of files that were added to the base commit, and so is a patch."""

    temporary = False
    unpushed = ()
    git = SimpleNamespace(folders=SimpleNamespace(common=Path("/nonexistent")))  # It has no stash.

    def __init__(self, base):
        self.base = base
        self.added = []

    def move_to(self, commit):
        self.base = commit
        return True

    def snapshot(self, also=()):
        return " ".join(self.added)

    def survey(self, by_the_work):
        return Survey(self.base)

    def heads(self):
        return []

    def head(self):
        return self.base

    def differences(self, old, new):
        return {path: (None, Entry("100644", path)) for path in new.split()}

    def size(self, objects):
        return sum(map(len, objects))

    def contents(self, objects):
        return [name.encode() for name in objects]

    def patch(self, old, new):
        return (new if isinstance(new, str) else " ".join(new)).encode()

    def newest_commit_since(self, heads):
        return None
