"""The corner of the GraphQL API that REST lacks: who edited the body of an issue or a comment, and when.

It takes one query, with variables, aliases and inline fragments. The roots are `repository`, `node` and `nodes`.
"""

import json
import re
from typing import NamedTuple

from support.github.payloads import stamp
from support.github.records import Comment, Issue, Pull

PATHS = ("/graphql", "/api/graphql")
WORD = re.compile(r'#.*|"(?:\\.|[^"\\])*"|\.\.\.|\$?\w+|[^\s,]')
TYPES = {Issue: "Issue", Pull: "PullRequest", Comment: "IssueComment"}


class QueryError(Exception):
    """The whole query is refused."""


class FieldError(Exception):
    """One field is null. The arguments are the error's type and its message."""


class Field(NamedTuple):
    key: str | None  # None for a fragment, whose `name` is a type.
    name: str
    arguments: dict
    selection: list


def answer_graphql(github, request):
    """As on GitHub, the status is 200 whatever goes wrong."""
    words = [word for word in WORD.findall(request.body.get("query", "")) if not word.startswith("#")]
    errors = []
    try:
        if words[0] not in ("query", "{"):
            raise QueryError(f"The fake GitHub has no {words[0]}.")
        selection = _selection(words[words.index("{") :], request.body.get("variables") or {})
        data = _select(_root(github, request.token), selection, [], errors)
    except (IndexError, ValueError):
        return {"errors": [{"message": "Parse error"}]}
    except QueryError as error:
        return {"errors": [{"message": str(error)}]}
    return {"data": data} | ({"errors": errors} if errors else {})


def _selection(words, variables):
    """Takes `{ ... }` off the front of `words`."""
    fields = []
    words.pop(0)
    while (name := words.pop(0)) != "}":
        key, arguments = name, {}
        if name == "..." and words[0] != "on":
            raise QueryError("The fake GitHub has no named fragments.")
        if name == "..." or words[0] == ":":
            key, _, name = None if name == "..." else name, words.pop(0), words.pop(0)
        if words[0] == "(":
            words.pop(0)
            while (argument := words.pop(0)) != ")":
                words.pop(0)
                arguments[argument] = _value(words, variables)
        fields.append(Field(key, name, arguments, _selection(words, variables) if words[0] == "{" else []))
    return fields


def _value(words, variables):
    word = words.pop(0)
    if word != "[":
        return variables.get(word[1:]) if word.startswith("$") else json.loads(word)
    values = []
    while words[0] != "]":
        values.append(_value(words, variables))
    words.pop(0)
    return values


def _select(thing, selection, path, errors):
    if isinstance(thing, list):
        return [_select(each, selection, [*path, index], errors) for index, each in enumerate(thing)]
    if not isinstance(thing, dict):
        return thing
    if not selection:
        raise QueryError(f"Field must have selections (field '{path[-1]}' returns {thing['__typename']}).")
    result = {}
    for key, name, arguments, inner in selection:
        if key is None:
            if name in (thing["__typename"], *thing.get("__interfaces", ())):
                result |= _select(thing | {"__abstract": False}, inner, path, errors)
            continue
        if name not in thing or (thing.get("__abstract") and name not in ("id", "__typename")):
            raise QueryError(f"Field '{name}' doesn't exist on type '{thing['__typename']}'")
        try:
            value = thing[name](**arguments) if callable(thing[name]) else thing[name]
        except FieldError as error:
            errors.append({"type": error.args[0], "path": [*path, key], "message": error.args[1]})
            value = None
        result[key] = _select(value, inner, [*path, key], errors)
    return result


def _root(github, token):
    def readable(record, abstract=False):
        scope = "pull_requests" if isinstance(github.numbered[record.number], Pull) else "issues"
        if not token.may("read", scope):
            raise FieldError("FORBIDDEN", "Resource not accessible by integration")
        return _text(record) | {"__abstract": abstract}

    def numbered(*kinds):
        def find(number):
            if not isinstance(number, int):
                raise QueryError("Argument 'number' has an invalid value. Expected type 'Int!'.")
            if type(github.numbered.get(number)) not in kinds:
                raise FieldError("NOT_FOUND", f"Could not resolve to an {TYPES[kinds[0]]} with the number of {number}.")
            return readable(github.numbered[number], abstract=len(kinds) > 1)

        return find

    def repository(owner, name):
        if f"{owner}/{name}".casefold() != github.full_name.casefold():
            raise FieldError("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        finders = {"issue": numbered(Issue), "pullRequest": numbered(Pull), "issueOrPullRequest": numbered(Issue, Pull)}
        return {"__typename": "Repository"} | finders

    def node(id):  # noqa: A002 - the argument's name in GitHub's schema
        for record in (*github.numbered.values(), *github.comments()):
            if id == f"N_{record.id}":
                return readable(record, abstract=True)
        raise FieldError("NOT_FOUND", f"Could not resolve to a node with the global id of '{id}'")

    return {"__typename": "Query", "repository": repository, "node": node, "nodes": lambda ids: list(map(node, ids))}


def _actor(login):
    """An app's login has no `[bot]` here."""
    return {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def _text(record):
    def edits(first=None, last=None):
        if not (first or last):
            raise FieldError("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value.")
        # Newest first, and once there is an edit, the original text counts as the oldest.
        history = [(record.author, record.created_at), *record.edits][::-1] if record.edits else []
        nodes = [{"__typename": "UserContentEdit", "editor": _actor(by), "editedAt": stamp(at)} for by, at in history]
        chosen = nodes[:first] if first else nodes[-last:]
        return {"__typename": "UserContentEditConnection", "totalCount": len(nodes), "nodes": chosen}

    editor, edited_at = record.edits[-1] if record.edits else (None, None)
    return {
        **({"number": record.number, "title": record.title} if isinstance(record, Issue) else {}),
        "__typename": TYPES[type(record)],
        "__interfaces": ("Comment", "Node"),
        "id": f"N_{record.id}",
        "body": record.body or "",
        "author": _actor(record.author),
        "createdAt": stamp(record.created_at),
        "updatedAt": stamp(record.updated_at),
        "editor": editor and _actor(editor),
        "lastEditedAt": stamp(edited_at),
        "userContentEdits": edits,
    }
