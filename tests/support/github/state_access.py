"""Who may do what: people and their roles, tokens, the repository's settings and its branch rules."""

from fnmatch import fnmatchcase

from support.github.records import PERSON, ROLES, Person, Token

FULL_ACCESS = dict.fromkeys(["actions", "contents", "issues", "pull_requests"], "write")
RULES = ("creation", "update", "deletion", "non_fast_forward", "pull_request", "required_signatures")


class Access:
    def __init__(self):
        self.owner_type = "User"  # or "Organization"
        self.people = {}
        self.watchers = set()
        self.tokens = {}
        self.secrets = set()
        self.organization_secrets = set()
        self.environment_secrets = {}
        self.bypassers = set()
        self.default_workflow_permissions = "read"
        self.actions_may_open_pulls = True
        self.protected_branches = set()
        self.rules = []
        self.signing_keys = {}
        self.allowed_refs = ("refs/",)
        self.max_file_size = 100 * 1024 * 1024
        self.add_person(PERSON, "admin")

    def add_person(self, login, role="write", association=None):
        """`association` is what `author_association` shows. For a private member, give CONTRIBUTOR or NONE."""
        assert role in ROLES, role
        self.people[login.casefold()] = Person(login, role, association or ("NONE" if role == "none" else "MEMBER"))

    def role(self, login):
        role = self.people[login.casefold()].role if login.casefold() in self.people else "none"
        return "read" if role == "none" and not self.private and not login.endswith("[bot]") else role

    def has_role(self, login, least):
        return ROLES.index(self.role(login)) >= ROLES.index(least)

    def association(self, login):
        return self.people[login.casefold()].association if login.casefold() in self.people else "NONE"

    def add_token(self, login=PERSON, push_access=None, **permissions):
        """A token that may do all that its holder may, but for the scopes given as "read" or "none".

        A person who is new here gets the role `write`, or `read` without `push_access`.
        """
        scopes = FULL_ACCESS
        if not login.endswith("[bot]"):
            if login.casefold() not in self.people:
                self.add_person(login, "read" if push_access is False else "write")
            push_access = self.has_role(login, "write") if push_access is None else push_access
            scopes = scopes | {
                "secrets": "read" if push_access else "none",
                "administration": "read" if self.has_role(login, "admin") else "none",
            }
        token = Token(login, scopes | permissions, push_access is not False)
        secret = f"{'ghs' if token.is_installation else 'ghp'}_{next(self._ids):x>36}"
        self.tokens[secret] = token
        return secret

    def revoke(self, token):
        del self.tokens[token]

    def protect(self, branch):
        self.protected_branches.add(branch)

    def add_rule(self, pattern, *kinds):
        """A ruleset for the branches that match `pattern`."""
        assert set(kinds) <= set(RULES), kinds
        self.rules += [(pattern, kind) for kind in kinds]

    def rules_for(self, branch):
        return [kind for pattern, kind in self.rules if fnmatchcase(branch, pattern)]

    def add_signing_key(self, address, public_key):
        """An SSH key of the account with this address. It verifies only commits whose committer has the address."""
        self.signing_keys[address] = public_key.strip()

    def allow_only_refs(self, *prefixes):
        self.allowed_refs = prefixes
