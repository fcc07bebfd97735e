"""Users, the repository itself, and its commits."""

from support.github import payloads
from support.github.routing import REPO, Refusal, found, page, route, time_in


@route("GET", "/user")
def get_own_user(github, request):
    if not request.token:
        raise Refusal(401, "Requires authentication")
    if request.token.is_installation:
        raise Refusal(403, "Resource not accessible by integration")
    return payloads.profile(github, request.token.login)


@route("GET", "/users/{username}")
def get_user(github, request, username):
    if username in github.non_users:
        raise Refusal(404, "Not Found")
    return payloads.profile(github, username)


@route("GET", REPO)
def get_repository(github, request):
    return payloads.repository(github)


@route("GET", REPO + "/commits", "contents")
def list_commits(github, request):
    query = request.query
    tip = found(github.git.resolve(query.get("sha", github.default_branch)))
    limits = [f"--{name}={time_in(query[name]).isoformat()}" for name in ("since", "until") if name in query]
    paths = [query["path"]] if "path" in query else []
    return page(github, request, github.git.log(*limits, tip, "--", *paths), payloads.commit)


@route("GET", REPO + "/commits/{ref}", "contents")
def get_commit(github, request, ref):
    sha = github.git.resolve(ref)
    if not sha:
        raise Refusal(422, f"No commit found for SHA: {ref}")
    files = [payloads.changed_file(github, change) for change in github.git.changes(None, sha)]
    return payloads.commit(github, github.git.log("-1", sha)[0]) | {"files": files}
