"""Whether the secrets that a workflow names exist. No value is ever shown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding
from watchclock.base.yaml_document import Fragment
from watchclock.lint.claude_step import ClaudeStep
from watchclock.report.doctor.findings import failed, ok, unknown
from watchclock.report.doctor.repository import Repository, status_of
from watchclock.report.doctor.subjects import Subject, is_running
from watchclock.workflow.workflow_file import entries, items, text_of

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_SECRET = re.compile(r"\bsecrets(?:\.([\w-]+)|\[ *'([\w-]+)' *\])", re.IGNORECASE)
_CLAUDE = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_OTHER_SIGN_IN = re.compile(r"(claude_code_)?use_(bedrock|vertex|foundry)|anthropic_federation_rule_id", re.IGNORECASE)
_OPTIONAL = {"PING_URL"}
# The actions say which inputs are filled, as `name=true name=false`, so that the gate need not hold Claude's key.
_FILLED_INPUTS = "WATCHCLOCK_FILLED_INPUTS"


@dataclass(frozen=True)
class NamedSecret:
    name: str
    key: str  # The input or variable that it goes to, in upper case.
    use: ClaudeStep


@dataclass(frozen=True)
class SecretNeed:
    choices: tuple[NamedSecret, ...]  # Any one will do.
    optional: bool = False

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.choices))


def check_secrets(repository: Repository, subject: Subject) -> Iterator[Finding]:
    jobs = {(use.workflow.file_name, use.parent.id): use for use in subject.steps}.values()
    for use in jobs:
        needs = list(_needs(use))
        for_claude = tuple(each for need in needs for each in need.choices if each.key in _CLAUDE)
        others = [need for need in needs if not any(each.key in _CLAUDE for each in need.choices)]
        if for_claude:
            is_needed = bool(subject.job and subject.job.is_agent) or any(each.step.runs_claude for each in jobs)
            others.insert(0, SecretNeed(for_claude, optional=_signs_in_otherwise(use) or not is_needed))
        yield from (_look_for(repository, need) for need in others)
    for use in subject.steps if subject.job and subject.job.is_agent else ():
        runs_agent = use.step.watchclock in {"run", "work"} or use.step.runs_claude
        given = {key.upper() for key in (*use.step.inputs, *use.step.env)}
        if runs_agent and not (given.intersection(_CLAUDE) or _signs_in_otherwise(use) or _may_be_signed_in(use)):
            summary = f"{use.workflow.file_name} gives Claude no key, so {subject.name} cannot sign in."
            yield failed("secrets", summary, "Add `claude_code_oauth_token` or `anthropic_api_key` to its step.")


def _needs(use: ClaudeStep) -> Iterator[SecretNeed]:
    """Of the whole job in which the step stands, since an earlier step can stop it too."""
    lines = use.step.read(use.workflow.source.label).split("\n")
    for key, place in (*_texts(use.workflow.source.at("env"), ""), *_texts(use.parent.source, "")):
        for expression in _EXPRESSION.findall(text_of(place)):
            names = [(dotted or quoted).upper() for dotted, quoted in _SECRET.findall(expression)]
            choices = tuple(NamedSecret(name, key, use) for name in names if name != "GITHUB_TOKEN")
            # An expression that does more than choose among secrets has a fallback, or asks whether one is set.
            has_fallback = len(choices) < len(names) or bool(_SECRET.sub("", expression).strip("| \n"))
            says_so = re.search(r"#.*\boptional\b", "".join(lines[place.line - 1 : place.line]), re.IGNORECASE)
            if choices:
                yield SecretNeed(choices, optional=has_fallback or key in _OPTIONAL or bool(says_so))


def _texts(place: Fragment, key: str) -> Iterator[tuple[str, Fragment]]:
    if text_of(place):
        yield key.upper(), place
    for name, inner in (*entries(place).items(), *((key, item) for item in items(place))):
        yield from _texts(inner, name)


def _signs_in_otherwise(use: ClaudeStep) -> bool:
    given = (
        pair for step in use.parent.steps for pair in (*step.env.items(), *((k, step.input(k)) for k in step.inputs))
    )
    return any(_OTHER_SIGN_IN.fullmatch(key) and value.lower() not in {"", "false", "0"} for key, value in given)


def _may_be_signed_in(use: ClaudeStep) -> bool:
    """A runner of the user's own may be, and an earlier step may export a key."""
    exports = any(key in str(step.source.value) for step in use.earlier for key in _CLAUDE)
    return exports or "self-hosted" in str(use.parent.source.at("runs-on").value)


def _look_for(repository: Repository, need: SecretNeed) -> Finding:
    use, names = need.choices[0].use, need.names
    file, either = use.workflow.file_name, " or ".join(names)
    seen = [(each.name, _has_value(repository, each)) for each in need.choices]
    if filled := [name for name, has_value in seen if has_value]:
        return ok("secrets", f"The secret {filled[0]} reaches this run, and is not empty.", secrets=filled[:1])
    unseen = [name for name, has_value in seen if has_value is None]
    stored, error = _stored(repository, use) if unseen else (set(), None)
    if present := [name for name in unseen if name in stored]:
        return ok("secrets", f"The secret {present[0]} is set.", secrets=present[:1])
    if need.optional:
        return ok("secrets", f"{file} can do without the secret {either}, which was not found.", secrets=names)
    if error:
        what = f"whether the secret {either} is set"
        return repository.unread("secrets", what, error, "settings/secrets/actions", secrets=names)
    if unseen and "workflow_call" in use.workflow.triggers:
        summary = f"{file} gets the secret {either} from the workflow that calls it."
        return unknown("secrets", summary, "Check that the caller passes it.", secrets=names)
    return failed("secrets", _missing(file, names, is_seen=not unseen), _how_to_set(use, names), secrets=names)


def _missing(file: str, names: Sequence[str], *, is_seen: bool) -> str:
    state = "is empty or not set" if is_seen else "is not set"
    if len(names) == 1:
        return f"{file} uses the secret {names[0]}, which {state}."
    return f"{file} needs one of the secrets {' and '.join(names)}, and each {state}."


def _how_to_set(use: ClaudeStep, names: Sequence[str]) -> str:
    environment = f" --env {_environment(use)}" if _environment(use) else ""
    hint = " `claude setup-token` makes its value." if names[0] == _CLAUDE[0] else ""
    return f"Run `gh secret set {names[0]}{environment}`.{hint}"


def _has_value(repository: Repository, secret: NamedSecret) -> bool | None:
    """Actions gives an unset secret as an empty variable. None: doctor's own step was not given this one."""
    env = repository.site.env
    if not env.on_actions:
        return None
    given = {name.upper(): bool(env.get(name)) for name in env.variables}
    if not is_running(repository.site, secret.use):
        return given.get(secret.name)
    given.pop("GITHUB_TOKEN", None)  # The actions fall back to the run's own token.
    for name, _, is_filled in (word.upper().partition("=") for word in (env.get(_FILLED_INPUTS) or "").split()):
        given[name] = given.get(name) or is_filled == "TRUE"
    ours = (step for step in secret.use.parent.steps if step.watchclock)
    is_ours = any(key.upper() == secret.key for step in ours for key in (*step.inputs, *step.env))
    return given.get(secret.key if is_ours and secret.key in given else secret.name)


def _stored(repository: Repository, use: ClaudeStep) -> tuple[set[str], CannotLook | None]:
    """The names that the job can see, and why there may be more."""
    names: set[str] = set()
    error, environment = None, _environment(use)
    paths = ["actions/secrets", "actions/organization-secrets"]
    if "${{" in environment:
        error = CannotLook("An expression names the job's environment.", "On Actions it sees the secret itself.")
    elif environment:
        paths.append(f"environments/{quote(environment, safe='')}/secrets")
    for path in paths:
        try:
            names |= {each["name"].upper() for each in repository.listed(path, "secrets")}
        except CannotLook as refusal:
            # A person's repository has no organisation, and GitHub makes an environment when a run first names it.
            if path == paths[0] or status_of(refusal) not in {404, 422}:
                error = error or refusal
    return names, error


def _environment(use: ClaudeStep) -> str:
    environment = use.parent.source.at("environment")
    return text_of(environment) or text_of(environment.at("name"))
