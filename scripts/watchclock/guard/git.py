"""The rules, applied to git."""

import posixpath
from collections.abc import Iterator

from watchclock.guard.command import FOUND, Command, CommandOptions
from watchclock.guard.hosts import reach
from watchclock.guard.own_branch import is_on_own_branch
from watchclock.guard.paths import Paths
from watchclock.guard.policy import Policy
from watchclock.guard.refusal import Refusal, excerpt
from watchclock.guard.scratch import is_scratch
from watchclock.guard.wrappers import GIT_VALUED

_VALUED = {
    "branch": "-u --set-upstream-to --format --sort",
    "checkout": "-b -B --orphan",
    "clean": "-e --exclude",
    "clone": "-b -o -c --branch --origin --depth --config --filter",
    "commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer --template",
    "config": "-f --file --type --default",
    "merge": "-m -F -s -X --message",
    "push": "-o --push-option --repo --receive-pack",
    "restore": "-s --source",
    "stash": "-m --message",
    "switch": "-c -C --create --orphan",
    "tag": "-m -F -u --message --file",
    "update-ref": "-m",
    "worktree": "-b -B",
    "init": "-b --initial-branch",
    "format-patch": "-o --output-directory",
    "archive": "-o --output",
    "grep": "-e -f -A -B -C",
    "log": "-S -G --grep --author --format --output",
}
_EVERYTHING = (".", "..", "*", "**", "**/*", "*.*", ":", ":/", ":/.", ":/*", ":(top)", ":(top).")
# Settings that make git run a program or do more than a later command says.
_POWERFUL_SETTINGS = ("alias.", "core.hookspath", "core.fsmonitor", "core.sshcommand", "credential.", "include", "url.")
_UPSTREAM = ("origin/main", "origin/master", "origin/HEAD", "upstream/main", "upstream/master", "@{u}", "@{upstream}")
_WORK_TREE_VERBS = ("add", "stage", "commit", "reset", "clean", "restore", "checkout", "switch", "rm")
_NETWORK_VERBS = ("clone", "fetch", "pull", "push", "ls-remote", "remote", "submodule")


def refusals(
    command: Command, paths: Paths, earlier: list[Command], later: list[Command], *, redirected: bool
) -> Iterator[Refusal]:
    """`redirected`: a variable may point git at another repository than that of its directory."""
    front = CommandOptions(command.args, GIT_VALUED, in_front=True, exact=True)
    verb, *args = front.operands or [""]
    if command.program != "git":
        verb, args = command.program.removeprefix("git-"), command.args
    options = CommandOptions(args, _VALUED.get(verb, ""))
    if options.has("--help"):
        return
    cwd = posixpath.join(command.cwd, *front.values("-C"))
    shown = excerpt(" ".join(command.words))
    settings = [setting.partition("=") for setting in front.values("-c")]
    if verb == "config":
        settings.append((options.operand(0), "=", options.operand(1)))
    pushed = [value for key, _, value in settings if key.lower().endswith(".push")]
    mirrors = any(key.lower().endswith(".mirror") and value != "false" for key, _, value in settings if value)

    redirected = redirected or front.has("--git-dir --work-tree")
    in_scratch = not redirected and is_scratch(posixpath.join(".", *front.values("-C")), command, paths)
    # A linked work tree shares its branches, stashes and settings with the workspace.
    is_linked = bool(paths.disk.read(f"{cwd}/.git")) or any(each.args[:2] == ["worktree", "add"] for each in earlier)
    harmless = in_scratch and (verb in _WORK_TREE_VERBS or not is_linked)

    if not harmless and _stages_all(verb, options, cwd, paths):
        yield Refusal("stage-all", f"{shown} stages every change")
    if any(is_ledger(ref, paths.policy) for ref in [*_written_refs(verb, options, command), *pushed]):
        yield Refusal("ledger-write", f"{shown} changes watchclock's ledger")
    if not harmless and _discards(verb, options, cwd, paths) and not _is_stashed_for_a_moment(verb, options, later):
        yield Refusal("discard-work", f"{shown} throws away or hides work")
    if verb in ("push", "send-pack", "config") and (mirrors or _forces(verb, options, pushed)):
        yield Refusal("force-push", f"{shown} can overwrite or delete a remote branch")
    merges = verb == "merge" and not (harmless or options.has("--abort --quit --continue") or _catches_up(options))
    # A sandbox has its own copy of the branches.
    if merges and not paths.policy.sandbox and (redirected or not is_on_own_branch(earlier, cwd, paths)):
        yield Refusal("merge", f"{shown} merges into a branch that may be shared")
    if verb == "rm" and not harmless and options.has("-r") and not options.has("--cached -n --dry-run"):
        yield Refusal("recursive-delete", f"{shown} deletes a directory tree")
    if verb.startswith("credential") or (verb == "config" and "extraheader" in " ".join(args).lower()):
        yield Refusal("read-credentials", f"{shown} shows a credential")
    if verb == "maintenance" and options.operand(0) in ("start", "register"):
        yield Refusal("schedule", f"{shown} schedules later work")
    if verb == "config" and _sets_powerful(options) and (not harmless or options.has("--global --system -f --file")):
        yield Refusal("protected-path", f"{shown} changes what git runs")
    yield from _files(verb, options, cwd, paths)
    if verb in _NETWORK_VERBS:
        for operand in options.operands:
            is_source = verb == "clone" and operand == options.operand(0) and ":" in operand.partition("/")[0]
            if is_source or "://" in operand or ("@" in operand[1:] and ":" in operand and "@{" not in operand):
                yield from reach(operand, paths.policy)


def is_ledger(ref: str, policy: Policy) -> bool:
    name = ref.lstrip("+").rpartition(":")[2]
    if name.startswith(("refs/watchclock", "refs/*", "watchclock/jobs/")):
        return True
    prefix = (policy.ledger_branches or "").removeprefix("refs/heads/").rstrip("/")
    return bool(prefix) and f"{name.removeprefix('refs/').removeprefix('heads/')}/".startswith(f"{prefix}/")


def _stages_all(verb: str, options: CommandOptions, cwd: str, paths: Paths) -> bool:
    if verb not in ("add", "stage", "commit") or options.has("--dry-run" if verb == "commit" else "-n --dry-run"):
        return False
    named = [spec for spec in options.operands if not spec.startswith((":!", ":^", ":(exclude"))]
    folders = [spec.removesuffix("/*").removesuffix(f"/{FOUND}") for spec in named if spec]
    if any(posixpath.normpath(folder) in _EVERYTHING or paths.is_workspace(folder, cwd) for folder in folders):
        return True
    if verb == "commit":
        return options.has("-a --all")
    return not named and (bool(options.operands) or options.has("-A -u --all --update --no-ignore-removal"))


def _discards(verb: str, options: CommandOptions, cwd: str, paths: Paths) -> bool:
    first = options.operand(0)
    match verb:
        case "reset":
            return options.has("--hard --merge")
        case "clean":
            return not options.has("-n --dry-run")
        case "restore":
            return options.has("-W --worktree") or not options.has("-S --staged")
        case "checkout":
            if options.has("-f --force -p --patch") or options.after_dashes:
                return True
            if options.has("-b -B --orphan -t --track --ours --theirs") or not first:
                return False
            if first in _EVERYTHING or "*" in first or len(options.operands) > 1:
                return True
            is_branch = paths.disk.exists(f"{paths.policy.workspace}/.git/refs/heads/{first}") and ".." not in first
            return paths.disk.exists(posixpath.join(cwd, first)) and not is_branch
        case "switch":
            return options.has("-f --force --discard-changes")
        case "stash":
            return first not in ("list", "show", "pop", "apply", "branch", "create", "store")
        case "branch":
            return options.has("-D") or (options.has("-d --delete") and options.has("-f --force"))
        case "worktree":
            return first == "remove" and options.has("-f --force")
        case "reflog":
            return first in ("expire", "delete")
        case "update-ref":
            return options.has("-d")
        case "checkout-index":
            return options.has("-f --force")
        case "read-tree":
            return options.has("--reset") and options.has("-u")
    return verb in ("filter-branch", "filter-repo")


def _is_stashed_for_a_moment(verb: str, options: CommandOptions, later: list[Command]) -> bool:
    """As in `git stash && git pull --rebase && git stash pop`."""
    restored = (each.program == "git" and each.args[:2] in (["stash", "pop"], ["stash", "apply"]) for each in later)
    return verb == "stash" and options.operand(0) not in ("drop", "clear") and any(restored)


def _catches_up(options: CommandOptions) -> bool:
    """Merging the remote's default branch into one's own is what `git pull` does."""
    return len(options.operands) == 1 and options.operand(0) in _UPSTREAM


def _written_refs(verb: str, options: CommandOptions, command: Command) -> list[str]:
    if verb in ("push", "send-pack"):
        return options.operands
    if verb in ("update-ref", "symbolic-ref"):
        return [*options.operands[:1], *(command.stdin or "").split()]
    if verb in ("fetch", "pull"):
        return [operand for operand in options.operands[1:] if ":" in operand]
    if verb == "branch" and not options.has("-l --list -a -r --contains"):
        return options.operands
    return options.values("-b -B -c -C") if verb in ("checkout", "switch") else []


def _forces(verb: str, options: CommandOptions, configured: list[str]) -> bool:
    refspecs = configured if verb == "config" else [*options.operands, *configured]
    if any(refspec.startswith(("+", ":")) and refspec != ":" for refspec in refspecs):
        return True
    return verb != "config" and options.has("-f -d --force --force-with-lease --mirror --delete --prune")


def _sets_powerful(options: CommandOptions) -> bool:
    operands = options.operands[1:] if options.operand(0) == "set" else options.operands
    if options.has("--get --get-all --get-regexp"):
        return False
    return len(operands) > 1 and operands[0].lower().startswith(_POWERFUL_SETTINGS)


def _files(verb: str, options: CommandOptions, cwd: str, paths: Paths) -> Iterator[Refusal]:
    written = options.values("--output") if verb in ("diff", "log", "show") else []
    if verb in ("rm", "mv") and not options.has("-n --dry-run"):
        written = options.operands
    elif verb == "checkout" or (verb == "restore" and not options.has("-S --staged")):
        written = options.after_dashes if verb == "checkout" else options.operands
    elif verb == "clone":
        written = options.operands[1:] or ["."]
    elif verb in ("format-patch", "archive"):
        written = options.values(_VALUED[verb])
    elif verb == "init":
        written = options.operands
    elif verb == "worktree" and options.operand(0) == "add":
        written = options.operands[1:2]
    for path in written:
        yield from paths.write(path, cwd, shell=True)
    if verb == "grep":
        for operand in options.after_dashes:
            yield from paths.read(operand, cwd)
    elif verb in ("add", "show", "cat-file", "diff", "blame", "hash-object") or (verb == "log" and options.has("-p")):
        for operand in options.operands:
            if not operand.startswith(":"):
                yield from paths.read(operand.rpartition(":")[2], cwd)
