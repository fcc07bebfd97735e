"""The same world with real git, fresh shallow clones and the fake GitHub on a loopback port."""

import shutil
import threading
from functools import cache

from campaign.machine import current
from campaign.world import World
from support.git import ISOLATED, OWNER, run_git, signature
from support.github import ALWAYS, BareRepository
from support.github.server import Server
from watchclock.system import remotes
from watchclock.system.git import Git
from watchclock.system.github.transport import connect

_attempt = Git.attempt
_FETCH_TRIES = len(remotes._PAUSES) + 1


class RealRemote(BareRepository):
    """The judge and the fake ask for refs all the time, so those are read as files. Nothing ever packs them."""

    def __init__(self, path):
        self.blobs_changed_by, self._history = cache(self._blobs_changed_by), cache(self._commits_up_to)
        super().__init__(path)

    def branches(self):
        heads = self.path / "refs" / "heads"
        return {str(file.relative_to(heads)): file.read_text().strip() for file in heads.rglob("*") if file.is_file()}

    def resolve(self, name):
        return self.branches().get(name) or super().resolve(name)

    def commit(self, branch, files, message="Work", author=OWNER, date=None, start="main"):
        """In one process, where the base class takes two for each file."""
        branches, people = self.branches(), signature("COMMITTER", author, date)
        name, address, when = (people.get(f"GIT_COMMITTER_{part}", "@0 +0000") for part in ("NAME", "EMAIL", "DATE"))
        lines = [f"commit refs/heads/{branch}", f"committer {name} <{address}> {when[1:]}", _data(message)]
        lines += [f"from {parent}"] if (parent := branches.get(branch) or branches.get(start)) else []
        lines += [f"M 100644 inline {path}\n{_data(text)}" for path, text in files.items()]
        self("fast-import", "--quiet", stdin="\n".join([*lines, ""]).encode())
        return self.resolve(branch)

    def history(self, branch):
        return self._history(self.resolve(branch))

    def _commits_up_to(self, sha):
        return self("rev-list", sha).split()

    def _blobs_changed_by(self, sha):
        lines = self("diff-tree", "-r", "--root", "--no-commit-id", "--no-renames", sha).splitlines()
        blobs = {path: meta.split()[3] for meta, path in (line.split("\t") for line in lines)}
        return {path: blob if int(blob, 16) else None for path, blob in blobs.items()}


def _data(text):
    return f"data {len(text.encode())}\n{text}"


class RealClone:
    def __init__(self, machine):
        world, self.root = machine.world, machine.folder / "files"
        self.failing_fetches = 0
        options = ("--quiet", "--no-local", "--depth=1", "--template=", "--config=core.fsync=none")
        run_git(machine.folder, "clone", *options, world.remote.path, self.root)
        config = self.root / ".git" / "config"
        config.write_text(config.read_text().replace(str(world.remote.path), world.github.clone_url))

    def read(self, path):
        return (self.root / path).read_text() if (self.root / path).exists() else None

    def has_edits(self):
        return bool(run_git(self.root, "status", "--porcelain", "--", "desk"))

    def write(self, path, text):
        if text is None:
            (self.root / path).unlink()
        else:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)


def _attempt_through_the_link(git, *args, **options):
    """The real process, with the faults made by the server, so that the product reads git's own words for them."""
    if args[0] not in {"push", "fetch", "ls-remote", "clone"}:
        return _attempt(git, *args, **options)
    link, clone, world = current.machine.link, current.machine.clone, current.machine.world
    faults, is_ledger = world.github.faults, "refs/watchclock/" in args[-1]

    def push():
        lands, is_answered = link.fate_of_push()
        if not is_answered:
            faults.lose_reply("POST", "/git-receive-pack$") if lands else faults.fail("POST", "/git-receive-pack$")
        return on_disk() if is_answered and is_ledger else over_http()

    def fetch():
        if clone.failing_fetches or link.strikes("failed_fetch"):
            clone.failing_fetches = (clone.failing_fetches or _FETCH_TRIES) - 1
            faults.fail("*", "", times=ALWAYS)
            return over_http()
        return on_disk()

    def on_disk():
        """The same repository at a fraction of the cost, for a fetch or a ledger write that no fault strikes."""
        words = (f"file://{world.remote.path}" if word == world.github.clone_url else word for word in args)
        return _attempt(git, *words, **options)

    def over_http():
        done = _attempt(git, *args, **options)
        faults.clear()
        return done

    if args[0] == "push":
        return link.write("ledger write" if is_ledger else "push", push)
    return link.travel(fetch)


class RealWorld(World):
    def _make_remote(self):
        return RealRemote(self.folder / "demo.git")

    def _stand_ins(self):
        return [(Git, "attempt", _attempt_through_the_link), (remotes, "_PAUSES", (0,) * (_FETCH_TRIES - 1))]

    def __enter__(self):
        self._server = Server(self.github)
        self.github.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.request = connect(self.github.url, self.github.token)
        self.variables |= ISOLATED | {"PATH": f"{self.variables['PATH']}:{ISOLATED['PATH']}", "HOME": str(self.folder)}
        threading.Thread(target=self._server.accept_until_stopped, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.stop()
        self._server.server_close()
        super().__exit__(*error)
        assert not self._server.crashes, self._server.crashes

    def check_out(self, machine, site):
        clone = RealClone(machine)
        site.directory = clone.root
        return clone

    def forget_requests(self):
        super().forget_requests()
        self._server.replies.clear()

    def delete_ledgers(self):
        shutil.rmtree(self.remote.path / "refs" / "watchclock", ignore_errors=True)
