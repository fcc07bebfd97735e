"""Whom the action refuses to run for."""

from urllib.error import HTTPError
from urllib.parse import quote

from context import ACTOR, INPUTS, PAYLOAD, REPOSITORY, ActionError, api


def refuse_readers():
    for actor in dict.fromkeys([ACTOR, PAYLOAD.get("workflow_run", {}).get("actor", {}).get("login", ACTOR)]):
        if not _may_write(actor):
            raise ActionError("Actor does not have write permissions to the repository")


def _may_write(actor):
    excused = [name.strip() for name in INPUTS["allowed_non_write_users"].split(",")] if INPUTS["github_token"] else []
    if excused == ["*"] or actor in excused or actor.endswith("[bot]"):
        return True
    try:
        return api(f"{REPOSITORY}/collaborators/{quote(actor)}/permission")["permission"] in ("admin", "write")
    except HTTPError as error:
        if b"is not a user" in error.read():
            return _is_allowed_bot(actor)
        raise ActionError(f"Failed to check permissions for {actor}: {error}") from error


def refuse_bots():
    try:
        if api(f"/users/{quote(ACTOR)}")["type"] == "User":
            return
    except HTTPError as error:
        if error.code != 404:
            raise ActionError(f"GET /users/{ACTOR}: {error}") from error
    if not _is_allowed_bot(ACTOR):
        raise ActionError(f"Workflow initiated by non-human actor: {ACTOR}. It is not in allowed_bots.")


def _is_allowed_bot(actor):
    allowed = [bot.strip().lower().removesuffix("[bot]") for bot in INPUTS["allowed_bots"].split(",")]
    return allowed == ["*"] or actor.lower().removesuffix("[bot]") in allowed
