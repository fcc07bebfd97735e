"""The docs' tables of keys, inputs and outputs, from the models and from each action.yml."""

import json
from typing import get_args

import yaml
from json_schemas import as_typed, job_keys

from watchclock.base.schema import Model
from watchclock.checks.base import Check
from watchclock.checks.engine import KINDS
from watchclock.job.config import ConfigKeys
from watchclock.job.limits import Limits


def key_tables():
    return {
        "job": _table(("Key", "Default", "Meaning"), _keys(job_keys())),
        "limits": _table(("Key", "Default", "Meaning"), _keys(Limits, unset="`off`")),
        "config": _table(("Key", "Default", "Meaning"), _keys(ConfigKeys)),
        "checks": "\n\n".join([_options(_keys(Check)), *(_kind(name, kind) for name, kind in KINDS.all().items())]),
    }


def action_tables(root):
    files = {"watchclock": root / "action.yml"} | {path.parent.name: path for path in root.glob("actions/*/action.yml")}
    return {name: _action(yaml.safe_load(path.read_bytes())) for name, path in files.items()}


def _keys(model, prefix="", unset=""):
    """A row for each key, followed by the rows of the keys below it. Limits have a table of their own."""
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        default = "required" if field.is_required() else _code(None if field.default_factory else field.default)
        yield f"`{key}`", default or unset, field.description
        for inner in _models_in(field.annotation):
            if inner is not Limits:
                yield from _keys(inner, f"{key}.")


def _models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _kind(name, kind):
    own = [row for row in _keys(kind) if row[0].strip("`") not in Check.model_fields]
    lone = kind.shorthand or name
    short = f" A lone value stands for `{lone}`." if lone in kind.model_fields else ""
    return "\n\n".join([f"### `{name}`", kind.__doc__.splitlines()[0] + short, *([_options(own)] if own else [])])


def _options(rows):
    return _table(("Option", "Default", "Meaning"), rows)


def _action(action):
    inputs = [
        (f"`{name}`", "required" if spec.get("required") else _code(spec.get("default")), spec["description"])
        for name, spec in action["inputs"].items()
    ]
    outputs = [(f"`{name}`", spec["description"]) for name, spec in action["outputs"].items()]
    tables = (_table(("Input", "Default", "Meaning"), inputs), _table(("Output", "Meaning"), outputs))
    return "\n\n".join([action["description"], *tables])


def _code(default):
    value = as_typed(default)
    if value in (None, "", []):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _table(header, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])
