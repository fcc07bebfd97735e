"""Pull requests, with their files, commits and reviews."""

from functools import partial

from support.github import payloads
from support.github.records import BOT, Pull
from support.github.routes_issues import check_text, edit_text, refuse_if_locked, set_state
from support.github.routing import REPO, Refusal, Reply, caught_up, found, invalid, ordered, page, route, updated_since

PULL = REPO + "/pulls/{pull_number}"


def _pull(github, number):
    github.follow_branches()
    pull = github.numbered.get(int(number))
    return found(pull if isinstance(pull, Pull) else None)


@route("GET", REPO + "/pulls", "pull_requests")
def list_pulls(github, request):
    query = request.query
    pulls = [pull for pull in github.pulls(query.get("state", "open")) if query.get("base", pull.base) == pull.base]
    # GitHub ignores a `head` that lacks its owner.
    owner, _, head = query.get("head", "").partition(":")
    if head:
        pulls = [
            pull for pull in pulls if (owner.casefold(), head) == ((pull.fork or github.owner).casefold(), pull.head)
        ]
    direction = "desc" if query.get("sort", "created") == "created" else "asc"
    return page(github, request, ordered(request, caught_up(github, request, pulls), direction), payloads.listed_pull)


@route("POST", REPO + "/pulls", "pull_requests")
def create_pull(github, request):
    body, branches = request.body, github.git.branches()
    head, base = body.get("head", "").removeprefix(f"{github.owner}:"), body.get("base")
    draft = body.get("draft", False)
    if request.token.login == BOT and not github.actions_may_open_pulls:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    check_text("PullRequest", body, required="title")
    for name, branch in (("base", base), ("head", head)):
        if branch not in branches:
            raise invalid("PullRequest", "invalid", field=name)
    if any((pull.fork, pull.head, pull.base) == (None, head, base) for pull in github.pulls("open")):
        raise invalid("PullRequest", message=f"A pull request already exists for {github.owner}:{head}.")
    if not github.git.is_ahead(branches[base], branches[head]):
        raise invalid("PullRequest", message=f"No commits between {base} and {head}")
    if draft and not github.allows_drafts:
        raise invalid("PullRequest", message="Draft pull requests are not supported in this repository.")
    pull = github.add_pull(body["title"], body.get("body"), request.token.login, head, base, draft=draft)
    pull.lag = request.lag
    return Reply(201, payloads.pull(github, pull))


@route("GET", PULL, "pull_requests")
def get_pull(github, request, pull_number):
    return payloads.pull(github, _pull(github, pull_number))


@route("PATCH", PULL, "pull_requests")
def update_pull(github, request, pull_number):
    pull, body = _pull(github, pull_number), request.body
    check_text("PullRequest", body)
    if body.get("state") == "open" and (pull.merged_at or pull.head not in github.git.branches()):
        raise invalid("PullRequest", field="state", message="state cannot be changed.")
    edit_text(github, request, pull)
    set_state(github, request, pull)
    return payloads.pull(github, pull)


@route("GET", PULL + "/merge", "pull_requests")
def check_merged(github, request, pull_number):
    found(_pull(github, pull_number).merged_at)
    return Reply(204)


@route("GET", PULL + "/files", "pull_requests")
def list_files(github, request, pull_number):
    pull = _pull(github, pull_number)
    return page(github, request, github.git.changes(pull.base_sha, pull.head_sha), payloads.changed_file)


@route("GET", PULL + "/commits", "pull_requests")
def list_commits(github, request, pull_number):
    pull = _pull(github, pull_number)
    return page(github, request, github.git.log("--reverse", f"{pull.base_sha}..{pull.head_sha}"), payloads.commit)


@route("GET", PULL + "/reviews", "pull_requests")
def list_reviews(github, request, pull_number):
    pull = _pull(github, pull_number)
    return page(github, request, pull.reviews, partial(payloads.review, parent=pull))


def _review(pull, review_id):
    return found(next((review for review in pull.reviews if review.id == int(review_id)), None))


@route("GET", PULL + "/reviews/{review_id}", "pull_requests")
def get_review(github, request, pull_number, review_id):
    pull = _pull(github, pull_number)
    return payloads.review(github, _review(pull, review_id), pull)


@route("GET", PULL + "/reviews/{review_id}/comments", "pull_requests")
def list_comments_of_review(github, request, pull_number, review_id):
    def render(github, comment):
        # This route alone gives a position in the diff, and no line.
        fields = payloads.review_comment(github, comment) | {"position": comment.line}
        return {name: value for name, value in fields.items() if name not in ("line", "original_line")}

    pull = _pull(github, pull_number)
    review = _review(pull, review_id)
    return page(github, request, [each for each in pull.review_comments if each.review_id == review.id], render)


@route("GET", REPO + "/pulls/comments/{comment_id}", "pull_requests")
def get_review_comment(github, request, comment_id):
    return payloads.review_comment(github, found(github.review_comment(int(comment_id))))


@route("POST", PULL + "/comments/{comment_id}/replies", "pull_requests")
def reply_to_review_comment(github, request, pull_number, comment_id):
    pull, first = _pull(github, pull_number), found(github.review_comment(int(comment_id)))
    refuse_if_locked(request, pull, "comment")
    check_text("PullRequestReviewComment", request.body, required="body")
    reply = github.add_review_comment(pull.number, request.body["body"], request.token.login, reply_to=first)
    return Reply(201, payloads.review_comment(github, reply))


@route("GET", PULL + "/comments", "pull_requests")
def list_review_comments(github, request, pull_number):
    comments = updated_since(request, _pull(github, pull_number).review_comments)
    return page(github, request, ordered(request, comments, "asc"), payloads.review_comment)


@route("GET", REPO + "/pulls/comments", "pull_requests")
def list_all_review_comments(github, request):
    comments = updated_since(request, [comment for pull in github.pulls() for comment in pull.review_comments])
    return page(github, request, ordered(request, comments, "asc"), payloads.review_comment)
