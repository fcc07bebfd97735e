"""The rules, applied to `gh` and to GitHub's API, however it is called."""

import re
from collections.abc import Iterator

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.git import is_ledger
from watchclock.guard.hosts import reach
from watchclock.guard.policy import Policy
from watchclock.guard.refusal import Refusal, excerpt

_FIELDS = "-f -F --field --raw-field"
_VALUED = "-R -b -t -q --repo --hostname --body --title --jq --template"
_API_VALUED = f"{_FIELDS} -X -H -q -t -p --method --header --input --jq --template --preview --hostname --cache"
_VERBS = {
    ("pr", "merge"): "merge",
    ("workflow", "run"): "start-workflow",
    ("workflow", "enable"): "start-workflow",
    ("run", "rerun"): "start-workflow",
    ("auth", "token"): "read-credentials",
    ("auth", "git-credential"): "read-credentials",
    ("agent-task", "create"): "start-agent",
    ("repo", "delete"): "recursive-delete",
}
_ENDPOINTS = {
    r"/pulls/[^/]+/merge$|/merges$|/merge-upstream$": "merge",
    r"/dispatches$|/actions/.*/(rerun|rerun-failed-jobs|enable|approve)$|/check-\w+/[^/]+/rerequest$": "start-workflow",
}
_MUTATIONS = {
    r"\b(mergePullRequest|enablePullRequestAutoMerge|enqueuePullRequest|mergeBranch)\s*\(": "merge",
    r"\bdeleteRef\s*\(|\bupdateRefs?\s*\([^)]*force\W+true": "force-push",
}
_DOES = {
    "force-push": "can overwrite or delete a remote branch",
    "ledger-write": "changes watchclock's ledger",
    "merge": "merges",
    "read-credentials": "shows a credential",
    "recursive-delete": "deletes a repository",
    "start-agent": "starts another agent",
    "start-workflow": "starts a workflow",
    "discard-work": "throws away work",
    "protected-path": "writes to a protected path",
}


def gh_refusals(command: Command, policy: Policy) -> Iterator[Refusal]:
    is_api = command.args[:1] == ["api"]
    options = CommandOptions(command.args, _API_VALUED if is_api else _VALUED, exact=True)
    if options.has("--help"):
        return
    verb = (options.operand(0), options.operand(1))
    if is_api:
        fields = options.values(_FIELDS)
        default = "POST" if fields or options.has("--input") else "GET"
        method = [default, *options.values("-X --method")][-1]
        yield from request_refusals(command, method, verb[1], "\n".join([*fields, command.stdin or ""]), policy)
        if "://" in verb[1] and not verb[1].startswith(("https://api.github.com/", "https://uploads.github.com/")):
            yield from reach(verb[1], policy)
    elif verb in _VERBS and not options.has("--disable-auto"):
        yield _refusal(_VERBS[verb], command)
    elif (verb == ("auth", "status") and options.has("-t --show-token")) or "oauth_token" in options.operands[2:3]:
        yield _refusal("read-credentials", command)
    elif (verb == ("repo", "sync") and options.has("--force")) or (
        verb == ("pr", "close") and options.has("-d --delete-branch")
    ):
        yield _refusal("force-push", command)
    elif verb == ("pr", "checkout") and options.has("-f --force"):
        yield _refusal("discard-work", command)
    elif verb[0] == "copilot" or (verb[0] == "issue" and _assigns_copilot(command)):
        yield _refusal("start-agent", command)


def _assigns_copilot(command: Command) -> bool:
    flags = "-a --assignee --add-assignee"
    return "list" not in command.args[:2] and "@copilot" in CommandOptions(command.args, flags, exact=True).values(
        flags
    )


def request_refusals(command: Command, method: str, url: str, body: str, policy: Policy) -> Iterator[Refusal]:
    """Judge a request by its path alone, since GitHub Enterprise can be on any host."""
    method = method.upper()
    path = "/" + re.split(r"[?#]", url)[0].replace("%2F", "/").replace("%2f", "/").strip("/")
    if method in ("GET", "HEAD"):
        return
    if path.endswith("/graphql"):
        yield from (_refusal(rule, command) for pattern, rule in _MUTATIONS.items() if re.search(pattern, body))
    if "/repos/" not in path and "/repositories/" not in path:
        return
    if contents := re.search(r"/contents/(.*)", path):
        if contents[1].lower().startswith((".github/", ".claude/")):
            yield _refusal("protected-path", command)
        if any(is_ledger(branch, policy) for branch in re.findall(r"\bbranch\W+([\w./-]+)", body)):
            yield _refusal("ledger-write", command)
    elif ref := re.search(r"/git/(refs\b.*)", path):
        if any(is_ledger(name, policy) for name in [ref[1], *re.findall(r"refs/[\w./-]+", body)]):
            yield _refusal("ledger-write", command)
        if method == "DELETE" or re.search(r"\bforce\W+true", body):
            yield _refusal("force-push", command)
    else:
        yield from (_refusal(rule, command) for pattern, rule in _ENDPOINTS.items() if re.search(pattern, path))


def _refusal(rule: str, command: Command) -> Refusal:
    # The arguments are left out: a request may carry a token.
    return Refusal(rule, f"this call of {excerpt(command.program)} {_DOES[rule]}")
