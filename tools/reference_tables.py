"""The docs' tables of keys, options, inputs and outputs, from the models and from each action.yml.

What several kinds or actions have in common is listed once.
"""

import json
from collections import defaultdict
from typing import get_args

import yaml
from json_schemas import as_typed, job_keys

from watchclock.base.schema import Model
from watchclock.checks.base import Check
from watchclock.checks.engine import KINDS
from watchclock.job.config import ConfigKeys
from watchclock.job.limits import Limits

CHECKS_IN_ONE_TABLE = ("pr", "issue", "comment")
GROUPS_WITH_A_ROW = ("sandbox", "publish", "outbox")
HEADERS = {"inputs": ("Input", "Default", "Meaning"), "outputs": ("Output", "Meaning")}


def key_tables():
    header = ("Key", "Default", "Meaning")
    (outbox,) = _models_in(job_keys().model_fields["outbox"].annotation)
    kinds = {name: _keys(*_models_in(field.annotation)) for name, field in outbox.model_fields.items()}
    return {
        "job": _table(header, (row for row in _keys(job_keys()) if not row[0].startswith("`outbox."))),
        "limits": _table(header, _keys(Limits, unset="`off`")),
        "config": _table(header, _keys(ConfigKeys)),
        "outbox": _joint_table((*header, "Kinds"), kinds),
    }


def check_tables():
    header, kinds = ("Option", "Default", "Meaning"), KINDS.all()
    own = {
        name: [row for row in _keys(kind) if row[0].strip("`") not in Check.model_fields]
        for name, kind in kinds.items()
    }
    together = {name: own.pop(name) for name in CHECKS_IN_ONE_TABLE}
    return {
        "check": _table(header, _keys(Check)),
        "check-github": _paragraphs(
            " ".join(f"`{name}`: {_about(kinds[name])}" for name in together),
            _joint_table((*header, "Kinds"), together),
        ),
        **{f"check-{name}": _paragraphs(_about(kinds[name]), _table(header, rows)) for name, rows in own.items()},
    }


def action_tables(root):
    files = {"watchclock": root / "action.yml"}
    files |= {path.parent.name: path for path in sorted(root.glob("actions/*/action.yml"))}
    actions = {name: yaml.safe_load(path.read_bytes()) for name, path in files.items()}
    passed = {name: _passed_on(action, actions["gate"]) for name, action in actions.items()}
    elsewhere = {name: {part: set(passed[name][part]) for part in HEADERS} for name in actions}
    elsewhere["heartbeat"]["inputs"] |= KINDS.all()["heartbeat"].model_fields.keys()

    own, shared = defaultdict(list), []
    for part, header in HEADERS.items():
        rows = {name: list(_action_rows(action, part, elsewhere[name][part])) for name, action in actions.items()}
        owners = _owners(rows)
        shared.append(_table((*header, "Actions"), [(*row, ", ".join(by)) for row, by in owners.items() if by[1:]]))
        for name in actions:
            own[name].append(_table(header, [row for row in rows[name] if owners[row] == [name]]))

    def passed_on(part):
        both = passed["work"][part]
        only = [name for name in passed["watchclock"][part] if name not in both]
        return f"{part.title()} of watchclock and work: {_names(both)}. Of watchclock only: {_names(only)}."

    return {
        "action-shared": _paragraphs(*shared),
        "action-passed": _paragraphs(*map(passed_on, HEADERS)),
        **{f"action-{name}": _paragraphs(action["description"], *own[name]) for name, action in actions.items()},
    }


def _passed_on(action, gate):
    """The inputs and outputs that keep claude-code-action's meaning. The gate's inputs have a meaning here too."""
    step = next((step for step in action["runs"]["steps"] if "claude-code-action@" in step.get("uses", "")), {})
    given = [name for name, value in step.get("with", {}).items() if value == f"${{{{ inputs.{name} }}}}"]
    taken = f"steps.{step.get('id')}.outputs."
    return {
        "inputs": [name for name in given if name not in gate["inputs"]],
        "outputs": [name for name, spec in action["outputs"].items() if taken + name in spec["value"]],
    }


def _action_rows(action, part, leave_out):
    for name, spec in action[part].items():
        default = ["required" if spec.get("required") else _code(spec.get("default"))] if part == "inputs" else []
        if name not in leave_out:
            yield f"`{name}`", *default, spec["description"]


def _keys(model, prefix="", unset=""):
    """A row for each key that takes a value. Limits have a table of their own."""
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        default = "required" if field.is_required() else _code(None if field.default_factory else field.default)
        groups = [inner for inner in _models_in(field.annotation) if inner is not Limits]
        if not groups or key in GROUPS_WITH_A_ROW:
            yield f"`{key}`", default or unset, field.description
        for inner in groups:
            yield from _keys(inner, f"{key}.")


def _models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _about(check):
    lone = check.shorthand or check.kind
    return check.__doc__.splitlines()[0] + (f" A single value means `{lone}`." if lone in check.model_fields else "")


def _owners(rows_by_owner):
    owners = defaultdict(list)
    for owner, rows in rows_by_owner.items():
        for row in rows:
            owners[row].append(owner)
    return owners


def _joint_table(header, rows_by_kind):
    owners = _owners(rows_by_kind).items()
    return _table(header, [(*row, "all" if len(by) == len(rows_by_kind) else _names(by)) for row, by in owners])


def _names(names):
    return ", ".join(f"`{name}`" for name in names)


def _paragraphs(*parts):
    return "\n\n".join(filter(None, parts))


def _code(default):
    value = as_typed(default)
    if value in (None, "", []):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _table(header, rows):
    """Without the columns that are empty. With no rows, there is no table."""
    rows = list(rows)
    columns = [index for index in range(len(header)) if any(row[index] for row in rows)]

    def line(cells):
        return "| " + " | ".join(" ".join(cells[index].split()).replace("|", "\\|") for index in columns) + " |"

    return "\n".join([line(header), "|---" * len(columns) + "|", *map(line, rows)]) if rows else ""
