"""Git's smart HTTP protocol: GitHub's access rules in front of the real `git http-backend`."""

import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

from support.git import ISOLATED
from support.github.lfs import answer_lfs, is_upload
from support.github.routing import Reply

ENDPOINTS = "info/refs|git-upload-pack|git-receive-pack|info/lfs/(?:objects/(?:batch|[0-9a-f]{64})|locks/verify)"
GIT_PATH = re.compile(rf"/([^/]+/[^/]+?)(?:\.git)?/({ENDPOINTS})")
HOOKS = Path(__file__).parent / "hooks"


def answer_git(github, request, secret, headers):
    """Answers a request whose path matches GIT_PATH."""
    full_name, endpoint = GIT_PATH.fullmatch(request.path).groups()
    token, is_lfs = request.token, endpoint.startswith("info/lfs/")
    pushing = is_upload(request, endpoint) if is_lfs else "git-receive-pack" in (endpoint, request.query.get("service"))
    if not token and (secret or pushing or github.private):
        return _refuse(401, "Invalid username or token.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    if full_name.casefold() != github.full_name.casefold() or (github.private and not token.may("read", "contents")):
        return _refuse(404, "Repository not found.")
    if pushing and not (token.push_access and token.may("write", "contents")):
        return _refuse(403, f"Permission to {github.full_name}.git denied to {token.login}.")
    if is_lfs:
        return answer_lfs(github, request, endpoint, headers)
    reply = _run_backend(github, request, endpoint, headers)
    if endpoint == "git-receive-pack":
        with github.lock:
            github.follow_branches()
    return reply


def _refuse(status, message, headers=None):
    return Reply(status, headers={"Content-Type": "text/plain"} | (headers or {}), content=f"{message}\n".encode())


def _may_write_workflows(token):
    """A person's token may, unless it was made with `workflows="none"`."""
    return token.permissions.get("workflows", "none" if token.is_installation else "write") == "write"


def _run_backend(github, request, endpoint, headers):
    token = request.token
    env = ISOLATED | {
        "GIT_PROJECT_ROOT": str(github.git.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        "PATH_INFO": f"/{endpoint}",
        "QUERY_STRING": urlencode(request.query),
        "REQUEST_METHOD": request.method,
        "REMOTE_USER": token.login if token else "",
        "CONTENT_TYPE": headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(request.body)),
        "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        "ALLOWED_REFS": " ".join(github.allowed_refs),
        "PROTECTED_BRANCHES": " ".join(github.protected_branches),
        "RULES": " ".join(f"{kind}:{pattern}" for pattern, kind in github.rules),
        "SIGNING_KEYS": "\n".join(map(" ".join, github.signing_keys.items())),
        "MAX_FILE_SIZE": str(github.max_file_size),
        "MAY_WRITE_WORKFLOWS": "yes" if token and _may_write_workflows(token) else "",
    }
    command = ["git", "-c", f"core.hooksPath={HOOKS}", "-c", "receive.hideRefs=refs/pull", "http-backend"]
    output = subprocess.run(command, env=env, input=request.body, capture_output=True).stdout
    head, _, content = output.partition(b"\r\n\r\n")
    fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(int(fields.pop("Status", "200").split()[0]), headers=fields, content=content)
