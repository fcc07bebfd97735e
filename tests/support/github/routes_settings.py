"""People's permissions, secrets' names, Actions settings and branch rules. A job's token may read only some."""

from support.git import FIRST_COMMIT_DATE
from support.github import payloads
from support.github.records import ROLES
from support.github.routing import REPO, Refusal, found, page, route

# `permission` knows only the four old levels. `role_name` has the role itself.
OLD_LEVELS = {"triage": "read", "maintain": "write"}
ABILITIES = {"pull": "read", "triage": "triage", "push": "write", "maintain": "maintain", "admin": "admin"}
REVIEW_RULE = {
    "required_approving_review_count": 1,
    "dismiss_stale_reviews_on_push": False,
    "require_code_owner_review": False,
    "require_last_push_approval": False,
    "required_review_thread_resolution": False,
}


def _collaborator(github, login):
    abilities = {name: github.has_role(login, role) for name, role in ABILITIES.items()}
    role = github.role(login)
    return payloads.user(github, login) | {"role_name": "" if role == "none" else role, "permissions": abilities}


def _require_push_access(request, what):
    if not request.token:
        raise Refusal(401, "Requires authentication")
    if not request.token.push_access:
        raise Refusal(403, f"Must have push access to view {what}.")


@route("GET", REPO + "/collaborators/{username}/permission")
def get_permission(github, request, username):
    _require_push_access(request, "collaborator permission")
    if username in github.non_users:
        raise Refusal(404, f"{username} is not a user")
    user, role = _collaborator(github, username), github.role(username)
    return {"permission": OLD_LEVELS.get(role, role), "role_name": user["role_name"], "user": user}


@route("GET", REPO + "/collaborators")
def list_collaborators(github, request):
    _require_push_access(request, "repository collaborators")
    least = ROLES.index(ABILITIES[request.query.get("permission", "pull")])
    logins = [person.login for person in github.people.values() if ROLES.index(person.role) >= least]
    return page(github, request, logins, _collaborator)


@route("GET", REPO + "/subscribers")
def list_watchers(github, request):
    return page(github, request, sorted(github.watchers), payloads.user)


def _secret(github, name):
    return {"name": name.upper(), "created_at": FIRST_COMMIT_DATE, "updated_at": FIRST_COMMIT_DATE}


@route("GET", REPO + "/actions/secrets", "secrets")
def list_secrets(github, request):
    return page(github, request, sorted(github.secrets), _secret, "secrets")


@route("GET", REPO + "/actions/secrets/{secret_name}", "secrets")
def get_secret(github, request, secret_name):
    return _secret(github, found(next((name for name in github.secrets if name.upper() == secret_name.upper()), None)))


@route("GET", REPO + "/actions/organization-secrets", "secrets")
def list_organization_secrets(github, request):
    return page(github, request, sorted(github.organization_secrets), _secret, "secrets")


@route("GET", REPO + "/environments/{environment_name}/secrets", "secrets")
def list_environment_secrets(github, request, environment_name):
    return page(github, request, sorted(found(github.environment_secrets.get(environment_name))), _secret, "secrets")


@route("GET", REPO + "/actions/permissions", "administration")
def get_actions_permissions(github, request):
    return {"enabled": True, "allowed_actions": "all"}


@route("GET", REPO + "/actions/permissions/workflow", "administration")
def get_workflow_permissions(github, request):
    return {
        "default_workflow_permissions": github.default_workflow_permissions,
        "can_approve_pull_request_reviews": github.actions_may_open_pulls,
    }


def _rule(github, kind):
    parameters = {"pull_request": {"parameters": REVIEW_RULE}}.get(kind, {})
    source = {"ruleset_source_type": "Repository", "ruleset_source": github.full_name, "ruleset_id": 1}
    return {"type": kind} | source | parameters


@route("GET", REPO + "/rules/branches/{branch}")
def list_rules(github, request, branch):
    """Rulesets alone, and for a branch that does not exist too. Classic protection is not among them."""
    return page(github, request, github.rules_for(branch), _rule)


@route("GET", REPO + "/rulesets/{ruleset_id}")
def get_ruleset(github, request, ruleset_id):
    bypass = "always" if request.token and request.token.login in github.bypassers else "never"
    about = {"id": int(ruleset_id), "name": "Rules", "source": github.full_name, "enforcement": "active"}
    return about | {"current_user_can_bypass": bypass}


def _tip(github, branch):
    if branch not in github.git.branches():
        raise Refusal(404, "Branch not found")
    return github.git.branches()[branch]


@route("GET", REPO + "/branches/{branch}/protection", "administration")
def get_protection(github, request, branch):
    _tip(github, branch)
    if branch not in github.protected_branches:
        raise Refusal(404, "Branch not protected")
    return {
        "url": payloads.api_url(github, f"/branches/{branch}/protection"),
        "enforce_admins": {"url": payloads.api_url(github, ""), "enabled": request.token.login not in github.bypassers},
        "required_pull_request_reviews": {"dismiss_stale_reviews": False, "require_code_owner_reviews": False},
    }


@route("GET", REPO + "/branches/{branch}", "contents")
def get_branch(github, request, branch):
    [tip], url = github.git.log("-1", _tip(github, branch)), payloads.api_url(github, f"/branches/{branch}")
    return {
        "name": branch,
        "commit": payloads.commit(github, tip),
        "_links": {"self": url, "html": payloads.web_url(github, f"/tree/{branch}")},
        "protected": branch in github.protected_branches or bool(github.rules_for(branch)),
        "protection": {"enabled": branch in github.protected_branches},
        "protection_url": f"{url}/protection",
    }
