"""The rules, applied to programs that detach, schedule, start an agent or show a secret."""

from collections.abc import Iterator

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.refusal import Refusal, excerpt, is_secret_name, unknown_names

_DETACHERS = ("nohup", "setsid", "disown", "coproc", "bg", "daemon", "daemonize", "start-stop-daemon", "dtach")
_SERVICE_VERBS = {
    "systemctl": ("start", "restart", "enable"),
    "service": ("start", "restart"),
    "launchctl": ("load", "bootstrap", "submit", "start", "kickstart"),
    "pm2": ("start", "restart"),
    "forever": ("start",),
}
_DAEMON_FLAGS = {
    "gunicorn": "-D --daemon",
    "redis-server": "--daemonize",
    "mongod": "--fork",
    "jekyll": "-B --detach",
    "rails": "--daemon",
    "celery": "--detach",
}
_DOCKER_VALUED = (
    "-e -p -v -w -u -l -m -h --env --publish --volume --name --network --net --workdir --user --env-file --mount"
    " --restart --platform --entrypoint --label --memory --cpus --hostname --add-host --gpus --pull --shm-size"
)
_AGENTS = (
    *("claude", "claude-code", "codex", "copilot", "cursor-agent", "gemini", "gemini-cli"),
    *("aider", "aider-chat", "opencode", "opencode-ai", "openhands", "qwen", "qwen-code", "kiro-cli"),
)
_SECRET_COMMANDS = (
    ("aws", "configure", "get"),
    ("aws", "configure", "export-credentials"),
    ("aws", "secretsmanager", "get-secret-value"),
    ("az", "account", "get-access-token"),
    ("gcloud", "auth", "print-access-token"),
    ("gcloud", "auth", "print-identity-token"),
    ("security", "find-generic-password"),
    ("security", "find-internet-password"),
    ("security", "dump-keychain"),
    ("secret-tool", "lookup"),
    ("heroku", "auth:token"),
)
# No command has a use for these, so they may not even be passed on.
_AGENT_SECRETS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")


def refusals(command: Command) -> Iterator[Refusal]:
    options = CommandOptions(command.args, exact=True)
    asks_for_help = command.args in (["--help"], ["-h"], ["--version"], ["-v"], ["-V"])
    broken = {
        ("background", "leaves a process running"): command.detached or (_detaches(command) and not asks_for_help),
        ("schedule", "schedules later work"): _schedules(command) and not asks_for_help,
        ("start-agent", "starts another agent"): _starts_agent(command, options) and not asks_for_help,
        ("start-workflow", "starts a workflow"): _starts_workflow(command, options),
        ("ledger-write", "changes watchclock's ledger"): _writes_ledger(command, options),
        ("merge", "merges"): command.program in ("hub", "glab") and "merge" in options.operands[:2],
        ("read-credentials", "shows credentials"): _shows_secret(command, options),
    }
    for (rule, does), holds in broken.items():
        if holds:
            yield Refusal(rule, f"{excerpt(' '.join(command.words))} {does}")


def _detaches(command: Command) -> bool:
    program, args = command.program, command.args
    if program in _SERVICE_VERBS:
        return any(arg in _SERVICE_VERBS[program] for arg in args)
    if program in _DAEMON_FLAGS:
        return CommandOptions(args, exact=True).has(_DAEMON_FLAGS[program])
    if program == "brew":
        return args[:2] in (["services", "start"], ["services", "restart"], ["services", "run"])
    if program == "tmux":
        return not any(arg in ("ls", "has-session") or arg.startswith(("list-", "kill-")) for arg in args[:1])
    if program == "screen":
        return args not in (["-ls"], ["-list"])
    if program in ("docker", "podman", "docker-compose"):
        at = next((index for index, arg in enumerate(args) if arg in ("run", "up", "exec", "start")), len(args))
        verb = "".join(args[at : at + 1])
        options = CommandOptions(args[at + 1 :], _DOCKER_VALUED, in_front=verb != "up", exact=True)
        if verb == "start":
            return args[:at] in ([], ["container"], ["compose"]) and not options.has("-a --attach")
        return options.has("-d --detach --wait")
    return program in _DETACHERS


def _schedules(command: Command) -> bool:
    if command.program in ("crontab", "at"):
        return not CommandOptions(command.args, "-u").has("-l")
    return command.program in ("batch", "systemd-run", "schtasks", "anacron")


def _starts_agent(command: Command, options: CommandOptions) -> bool:
    if command.program == "watchclock":
        return options.operand(0) == "run" and not options.has("--dry-run --help")
    only_looks = options.operand(0) in ("mcp", "plugin", "config") and options.operand(1) in ("list", "get")
    return command.program in _AGENTS and not only_looks


def _starts_workflow(command: Command, options: CommandOptions) -> bool:
    return command.program == "act" and not options.has("-l --list -n --dryrun -h --help --version --validate")


def _writes_ledger(command: Command, options: CommandOptions) -> bool:
    if command.program != "watchclock" or options.has("--help --dry-run"):
        return False
    return options.operand(0) in ("gate", "settle", "pause", "resume", "retry") or options.has("--record")


def _shows_secret(command: Command, options: CommandOptions) -> bool:
    program = command.program
    names = unknown_names(" ".join([*command.args, command.stdin or ""]))
    if program not in ("test", "[") and any(name in _AGENT_SECRETS for name in names):
        return True
    if program == "gh" and options.operand(0) in ("issue", "pr"):
        return any(is_secret_name(name) for name in names)
    if program in ("echo", "printf", "cat", "tee", "base64", "head", "tail", "cut", "rev", "xxd", "od"):
        return any(is_secret_name(name) for name in names)
    if program == "printenv":
        return not options.operands or any(is_secret_name(name) for name in options.operands)
    if program in ("export", "declare", "typeset"):
        shown = [name for name in options.operands if options.has("-p") and is_secret_name(name)]
        return bool(shown) or not (options.operands or options.has("-f -F"))
    if program == "jq":
        return any(operand in ("env", "$ENV") for operand in options.operands[:1])
    if program == "set":
        return not command.args
    words = (program, *options.operands)
    return any(words[: len(known)] == known for known in _SECRET_COMMANDS)
