"""Reactions on issues, on their comments and on the line comments of pull requests."""

from support.github import payloads
from support.github.records import REACTIONS
from support.github.routes_issues import EITHER, ISSUE, find_issue, refuse_if_locked
from support.github.routing import REPO, Reply, found, invalid, page, route


def _issue(github, request, issue_number):
    return find_issue(github, request, issue_number)


def _comment(github, request, comment_id):
    comment = found(github.comments_by_id.get(int(comment_id)))
    find_issue(github, request, comment.number)
    return comment


def _line_comment(github, request, comment_id):
    return found(github.review_comment(int(comment_id)))


def _add_routes(path, find, *scopes):
    @route("GET", path + "/reactions", *scopes)
    def list_reactions(github, request, **key):
        reactions = find(github, request, **key).reactions
        chosen = [each for each in reactions if request.query.get("content", each.content) == each.content]
        return page(github, request, chosen, payloads.reaction)

    @route("POST", path + "/reactions", *scopes)
    def create_reaction(github, request, **key):
        subject, content = find(github, request, **key), request.body.get("content")
        refuse_if_locked(request, github.numbered[subject.number], "reaction")
        if content not in REACTIONS:
            raise invalid("Reaction", "invalid", field="content")
        before = len(subject.reactions)
        reaction = github.react(subject, content, request.token.login)
        return Reply(201 if len(subject.reactions) > before else 200, payloads.reaction(github, reaction))

    @route("DELETE", path + "/reactions/{reaction_id}", *scopes)
    def delete_reaction(github, request, reaction_id, **key):
        reactions = find(github, request, **key).reactions
        reactions.remove(found(next((each for each in reactions if str(each.id) == reaction_id), None)))
        return Reply(204)


_add_routes(ISSUE, _issue, *EITHER)
_add_routes(REPO + "/issues/comments/{comment_id}", _comment, *EITHER)
_add_routes(REPO + "/pulls/comments/{comment_id}", _line_comment, "pull_requests")
