"""Issues, with their labels, assignees, events and comments. As on GitHub, a pull request is an issue too."""

from support.github import payloads
from support.github.records import Event, Pull, Review
from support.github.routing import (
    REPO,
    Refusal,
    Reply,
    caught_up,
    found,
    invalid,
    ordered,
    page,
    require,
    require_push_access,
    route,
    updated_since,
)

ISSUE = REPO + "/issues/{issue_number}"
EITHER = ("issues", "pull_requests")
MAX_LENGTHS = {"title": 256, "body": 65536}
MAX_LABEL_LENGTH = 50
MAX_COMMENTS = 2500


def check_text(resource, body, required=None):
    if required and not (body.get(required) or "").strip():
        raise invalid(resource, "missing_field", field=required)
    for name, limit in MAX_LENGTHS.items():
        if len(body.get(name) or "") > limit:
            raise invalid(resource, field=name, message=f"{name} is too long (maximum is {limit} characters)")


def set_state(github, request, issue):
    if request.body.get("state") == "closed":
        reason = None if isinstance(issue, Pull) else request.body.get("state_reason") or "completed"
        github.close_issue(issue.number, request.token.login, reason)
    elif request.body.get("state") == "open":
        github.reopen_issue(issue.number, request.token.login)


def _require_issues(github):
    if not github.has_issues:
        raise Refusal(410, "Issues has been disabled in this repository.")


def find_issue(github, request, number):
    issue = found(github.numbered.get(int(number)))
    if not isinstance(issue, Pull):
        _require_issues(github)
    require(request, "pull_requests" if isinstance(issue, Pull) else "issues")
    return issue


def refuse_if_locked(request, issue, what):
    if issue.locked and (request.token.is_installation or not request.token.push_access):
        raise Refusal(403, f"Unable to create {what} because issue is locked.")


def edit_text(github, request, issue):
    body = request.body
    require_push_access(request, unless_by=issue.author)
    text = (body["body"] or "") if "body" in body else None
    github.edit_issue(issue.number, text, body.get("title"), request.token.login)


def _label_names(labels):
    names = [label["name"] if isinstance(label, dict) else label for label in labels]
    for name in names:
        if not 0 < len(name) <= MAX_LABEL_LENGTH:
            raise invalid("Label", "invalid", field="name", value=name)
    return names


def _triage(github, request):
    """The labels and assignees that the request sets. Without push access they are dropped in silence."""
    given = request.body if request.token.push_access else {}
    fields = {name: given[name] for name in ("labels", "assignees") if name in given}
    for login in github.unassignable.intersection(fields.get("assignees", ())):
        raise invalid("Issue", "invalid", field="assignees", value=login)
    return fields | ({"labels": _label_names(fields["labels"])} if "labels" in fields else {})


@route("GET", REPO + "/issues", "issues")
def list_issues(github, request):
    github.follow_branches()
    state, creator = request.query.get("state", "open"), request.query.get("creator", "").casefold()
    labels = {github.labels.get(name.strip().casefold()) for name in request.query.get("labels", "").split(",") if name}
    matching = [
        issue
        for issue in github.numbered.values()
        if state in ("all", issue.state)
        and (github.has_issues or isinstance(issue, Pull))
        and creator in ("", issue.author.casefold())
        and labels.issubset(issue.labels)
    ]
    listed = caught_up(github, request, updated_since(request, matching))
    return page(github, request, ordered(request, listed, "desc"), payloads.issue)


@route("POST", REPO + "/issues", "issues")
def create_issue(github, request):
    _require_issues(github)
    body = request.body
    check_text("Issue", body, required="title")
    issue = github.add_issue(body["title"], body.get("body"), request.token.login, **_triage(github, request))
    issue.lag = request.lag
    return Reply(201, payloads.issue(github, issue))


@route("GET", ISSUE, *EITHER)
def get_issue(github, request, issue_number):
    return payloads.issue(github, find_issue(github, request, issue_number))


@route("PATCH", ISSUE, *EITHER)
def update_issue(github, request, issue_number):
    issue, body, login = find_issue(github, request, issue_number), request.body, request.token.login
    check_text("Issue", body, required="title" if "title" in body else None)
    if body.get("state_reason") not in (None, "completed", "not_planned", "duplicate", "reopened"):
        raise invalid("Issue", "invalid", field="state_reason")
    triage = _triage(github, request)
    edit_text(github, request, issue)
    assignees = triage.get("assignees", issue.assignees)
    issue.assignees = [each for each in issue.assignees if each in assignees]
    github.assign_issue(issue.number, *assignees, by=login)
    _replace_labels(github, issue, triage.get("labels", issue.labels), login)
    set_state(github, request, issue)
    return payloads.issue(github, issue)


def _replace_labels(github, issue, names, login):
    labels = [github.add_label(name) for name in names]
    github.unlabel_issue(issue.number, *(name for name in issue.labels if name not in labels), by=login)
    github.label_issue(issue.number, *labels, by=login)


@route("PUT", ISSUE + "/labels", *EITHER)
def set_labels(github, request, issue_number):
    issue, body = find_issue(github, request, issue_number), request.body
    require_push_access(request)
    names = _label_names(body if isinstance(body, list) else body.get("labels", []))
    _replace_labels(github, issue, names, request.token.login)
    return [payloads.label(github, name) for name in issue.labels]


@route("GET", ISSUE + "/labels", *EITHER)
def list_issue_labels(github, request, issue_number):
    return page(github, request, find_issue(github, request, issue_number).labels, payloads.label)


@route("POST", ISSUE + "/labels", *EITHER)
def add_labels(github, request, issue_number):
    issue, body = find_issue(github, request, issue_number), request.body
    names = _label_names(body if isinstance(body, list) else body.get("labels", []))
    if request.token.push_access:
        github.label_issue(issue.number, *names, by=request.token.login)
    return [payloads.label(github, name) for name in issue.labels]


@route("DELETE", ISSUE + "/labels/{name}", *EITHER)
def remove_label(github, request, issue_number, name):
    issue, label = find_issue(github, request, issue_number), github.labels.get(name.casefold())
    require_push_access(request)
    if label not in issue.labels:
        raise Refusal(404, "Label does not exist")
    github.unlabel_issue(issue.number, label, by=request.token.login)
    return [payloads.label(github, name) for name in issue.labels]


@route("POST", ISSUE + "/assignees", *EITHER)
def add_assignees(github, request, issue_number):
    issue = find_issue(github, request, issue_number)
    for login in request.body.get("assignees", []):
        if request.token.push_access and login not in github.unassignable:
            github.assign_issue(issue.number, login, by=request.token.login)
    return Reply(201, payloads.issue(github, issue))


@route("GET", ISSUE + "/events", *EITHER)
def list_events(github, request, issue_number):
    events = sorted(find_issue(github, request, issue_number).events, key=lambda event: event.created_at)
    return page(github, request, events, payloads.event)


@route("GET", REPO + "/issues/events", *EITHER)
def list_all_events(github, request):
    def render(github, pair):
        return payloads.event(github, pair[0]) | {"issue": payloads.issue(github, pair[1])}

    pairs = [(event, issue) for issue in github.numbered.values() for event in issue.events]
    return page(github, request, sorted(pairs, key=lambda pair: (pair[0].created_at, pair[0].id), reverse=True), render)


@route("GET", ISSUE + "/timeline", *EITHER)
def list_timeline(github, request, issue_number):
    def render(github, entry):
        if isinstance(entry, Event):
            return payloads.event(github, entry)
        if isinstance(entry, Review):
            return payloads.review(github, entry, issue) | {"event": "reviewed", "state": entry.state.lower()}
        return payloads.comment(github, entry) | {"event": "commented", "actor": payloads.user(github, entry.author)}

    issue = find_issue(github, request, issue_number)
    entries = [*issue.events, *issue.comments, *getattr(issue, "reviews", ())]
    return page(github, request, sorted(entries, key=lambda entry: (entry.created_at, entry.id)), render)


@route("GET", ISSUE + "/comments", *EITHER)
def list_comments(github, request, issue_number):
    comments = updated_since(request, find_issue(github, request, issue_number).comments)
    return page(github, request, caught_up(github, request, comments), payloads.comment)


@route("GET", REPO + "/issues/comments", *EITHER)
def list_all_comments(github, request):
    comments = caught_up(github, request, updated_since(request, github.comments()))
    # GitHub ignores `direction` unless `sort` is given.
    comments = ordered(request, comments, "asc") if "sort" in request.query else comments
    return page(github, request, comments, payloads.comment)


@route("POST", ISSUE + "/comments", *EITHER)
def create_comment(github, request, issue_number):
    issue = find_issue(github, request, issue_number)
    refuse_if_locked(request, issue, "comment")
    if len(issue.comments) >= MAX_COMMENTS:
        raise Refusal(403, f"Commenting is disabled on issues with more than {MAX_COMMENTS} comments")
    check_text("IssueComment", request.body, required="body")
    comment = github.add_comment(issue.number, request.body["body"], request.token.login)
    comment.lag = request.lag
    return Reply(201, payloads.comment(github, comment))


@route("GET", REPO + "/issues/comments/{comment_id}", *EITHER)
def get_comment(github, request, comment_id):
    return payloads.comment(github, found(github.comments_by_id.get(int(comment_id))))


@route("PATCH", REPO + "/issues/comments/{comment_id}", *EITHER)
def update_comment(github, request, comment_id):
    comment = found(github.comments_by_id.get(int(comment_id)))
    find_issue(github, request, comment.number)
    require_push_access(request, unless_by=comment.author)
    check_text("IssueComment", request.body, required="body")
    github.edit_comment(comment, request.body["body"], request.token.login)
    return payloads.comment(github, comment)


@route("DELETE", REPO + "/issues/comments/{comment_id}", *EITHER)
def delete_comment(github, request, comment_id):
    comment = found(github.comments_by_id.get(int(comment_id)))
    issue = find_issue(github, request, comment.number)
    require_push_access(request, unless_by=comment.author)
    issue.comments.remove(github.comments_by_id.pop(comment.id))
    return Reply(204)


@route("GET", REPO + "/labels", *EITHER)
def list_labels(github, request):
    return page(github, request, sorted(github.labels.values()), payloads.label)


@route("GET", REPO + "/labels/{name}", *EITHER)
def get_label(github, request, name):
    return payloads.label(github, found(github.labels.get(name.casefold())))


@route("POST", REPO + "/labels", *EITHER)
def create_label(github, request):
    [name] = _label_names([request.body.get("name", "")])
    if name.casefold() in github.labels:
        raise invalid("Label", "already_exists", field="name")
    return Reply(201, payloads.label(github, github.add_label(name)))
