"""The rules, applied to programs that talk to other hosts."""

from collections.abc import Iterator

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.github import request_refusals
from watchclock.guard.hosts import host_of, is_within, reach
from watchclock.guard.paths import Paths
from watchclock.guard.refusal import Refusal, unknown, unknown_names

_CURL_DATA = "-d -F --data --data-raw --data-binary --data-ascii --data-urlencode --json --form"
_CURL_OUTPUT = "-o -D -c --output --output-dir --dump-header --cookie-jar --trace --stderr"
_CURL_VALUED = (
    f"{_CURL_DATA} {_CURL_OUTPUT} -X -H -u -A -e -b -m -w -T -x -r -C -E -K -U -y -Y -z --request --header --user"
    " --user-agent --referer --cookie --max-time --connect-timeout --write-out --upload-file --proxy --range --url"
    " --retry --retry-delay --retry-max-time --max-redirs --max-filesize --limit-rate --cacert --cert --key --config"
    " --resolve --connect-to --oauth2-bearer --proto --proto-redir --continue-at --url-query --noproxy --form-string"
)
_WGET_DATA = "--post-data --body-data --post-file --body-file"
_WGET_OUTPUT = "-O -P -o -a --output-document --directory-prefix --output-file"
_WGET_VALUED = (
    f"{_WGET_DATA} {_WGET_OUTPUT} -t -T -w -U -e -l -A -R -i --method --header --tries --timeout --wait --user-agent"
    " --user --password --level --accept --reject --referer --limit-rate --input-file -D --domains"
)
_SSH_VALUED = "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -P -R -S -W -w"
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


def refusals(command: Command, paths: Paths) -> Iterator[Refusal]:
    if command.program == "curl":
        yield from _curl(command, paths)
    elif command.program == "wget":
        yield from _wget(command, paths)
    elif command.program in ("http", "https", "xh"):
        yield from _httpie(command, paths)
    elif command.program in ("scp", "rsync"):
        for operand in CommandOptions(command.args, "-e -i -o -P --exclude --include --rsh").operands:
            if ":" in operand.partition("/")[0]:
                yield from reach(operand, paths.policy)
    else:
        valued = _SSH_VALUED if command.program in ("ssh", "sftp") else "-c -i -p -w -W -q"
        options = CommandOptions(command.args, valued, in_front=True)
        if command.program == "ssh" and options.has("-f"):
            yield Refusal("background", "`ssh -f` would go on in the background")
        for host in options.operands[:1]:
            yield from reach(host, paths.policy)


def _curl(command: Command, paths: Paths) -> Iterator[Refusal]:
    options = CommandOptions(command.args, _CURL_VALUED, exact=True)
    data, uploads = options.values(_CURL_DATA), options.values("-T --upload-file")
    default = "PUT" if uploads else "POST" if data and not options.has("-G --get") else "GET"
    method = [default, *options.values("-X --request")][-1]
    files = [value.partition("@")[2].partition(";")[0] for value in data if value.startswith("@") or "=@" in value]
    detours = [value.split(":")[2] for value in options.values("--resolve --connect-to") if value.count(":") > 1]
    for address in [*options.values("-x --proxy"), *detours]:
        yield from reach(address, paths.policy)
    yield from _request(command, method, [*options.operands, *options.values("--url")], data, paths)
    here = ["."] if options.has("-O --remote-name") and not options.has("--output-dir") else []
    yield from _files(command, [*files, *uploads], [*options.values(_CURL_OUTPUT), *here], paths)


def _wget(command: Command, paths: Paths) -> Iterator[Refusal]:
    options = CommandOptions(command.args, _WGET_VALUED)
    data = options.values(_WGET_DATA)
    method = ["POST" if data else "GET", *options.values("--method")][-1]
    if options.has("-b --background"):
        yield Refusal("background", "`wget` would go on in the background")
    urls = [*options.operands, *(unknown() for _ in options.values("-i --input-file"))]
    yield from _request(command, method, urls, data, paths)
    written = options.values(_WGET_OUTPUT) or ([] if options.has("--spider") else ["."])
    yield from _files(command, options.values("--post-file --body-file"), written, paths)


def _httpie(command: Command, paths: Paths) -> Iterator[Refusal]:
    options = CommandOptions(command.args, "-a -A -o -p --auth --auth-type --output --print --timeout", exact=True)
    operands = options.operands
    method = "POST" if any("=" in item and "==" not in item for item in operands[1:]) else "GET"
    if options.operand(0).upper() in _METHODS:
        method, *operands = operands
    yield from _request(command, method, operands[:1], operands[1:], paths)
    yield from _files(command, [], options.values("-o --output"), paths)


def _request(command: Command, method: str, urls: list[str], data: list[str], paths: Paths) -> Iterator[Refusal]:
    sends_token = bool({"GITHUB_TOKEN", "GH_TOKEN"} & set(unknown_names(" ".join(command.args))))
    for url in urls:
        if url.lower().startswith("file://"):
            yield from paths.read(url[len("file://") :], command.cwd)
        host = host_of(url)
        if sends_token and host and not _is_github(host, url):
            yield Refusal("read-credentials", f"GitHub's token would be sent to {host}")
        yield from request_refusals(command, method, url, "\n".join([*data, command.stdin or ""]), paths.policy)
        yield from reach(url, paths.policy)


def _is_github(host: str, url: str) -> bool:
    return "/api/v3/" in url or any(is_within(host, own) for own in ("github.com", "githubusercontent.com", "ghe.com"))


def _files(command: Command, read: list[str], written: list[str], paths: Paths) -> Iterator[Refusal]:
    for path in read:
        yield from paths.read(path, command.cwd)
    for path in written:
        if path != "-":
            yield from paths.write(path, command.cwd, shell=True)
