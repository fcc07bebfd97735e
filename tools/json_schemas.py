"""JSON Schemas for job files and config.yml, from the models that read them."""

from datetime import timedelta

from pydantic import Field, create_model
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from watchclock.base.schema import Model, listed
from watchclock.checks.engine import KINDS
from watchclock.job.config import ConfigKeys
from watchclock.job.keys import JobKeys
from watchclock.outputs.engine import KINDS as OUTPUTS
from watchclock.outputs.outbox.kind import OutboxKind
from watchclock.sources.engine import KINDS as SOURCES

CHECKS = {"$ref": "#/$defs/Checks"}


def as_typed(value):
    """A default the way a user would write it."""
    if isinstance(value, timedelta):
        seconds = int(value.total_seconds())
        units = ((86_400, "d"), (3600, "h"), (60, "m"))
        return next((f"{seconds // n}{unit}" for n, unit in units if seconds and seconds % n == 0), f"{seconds}s")
    if isinstance(value, tuple):
        # A condition is kept as pairs of a key and its values. One with no values is written as the key alone.
        is_lone_key = len(value) == 1 and isinstance(value[0], tuple) and not value[0][1]
        return value[0][0] if is_lone_key else list(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _AsTyped(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        return False

    def default_schema(self, schema):
        inner, default = self.generate_inner(schema["schema"]), as_typed(schema.get("default"))
        return inner if default in (None, []) else {**inner, "default": default}

    def function_before_schema(self, schema):
        if schema["function"]["function"] is not listed:
            return super().function_before_schema(schema)
        several = self.generate_inner(schema["schema"])
        return {"anyOf": [several["items"], several]}


def job_keys():
    """The job's keys with those that each kind of source and of outbox file reads for itself."""
    fields = {name: field for kind in SOURCES.all().values() for name, field in kind.model_fields.items()}
    when = create_model("When", __base__=Model, **{name: _optional(field) for name, field in fields.items()})
    when_field = (when | None, JobKeys.model_fields["when"])
    kinds = {name: kind for name, kind in OUTPUTS.all().items() if issubclass(kind, OutboxKind)}
    allowed = {name: (kind.job_keys | None, Field(None, description=kind.__doc__)) for name, kind in kinds.items()}
    outbox_field = (create_model("Outbox", __base__=Model, **allowed) | None, JobKeys.model_fields["outbox"])
    return create_model("JobKeys", __base__=JobKeys, when=when_field, outbox=outbox_field)


def _optional(field):
    """A kind may also stand with nothing below it."""
    if not (field.is_required() or field.default_factory):
        return field.annotation, field
    return field.rebuild_annotation() | None, Field(None, description=field.description)


def job_schema():
    schema = _schema(job_keys(), "A watchclock job's front matter")
    schema["properties"]["expect"] |= CHECKS
    schema["properties"]["settings"] |= {"type": ["object", "string"]}
    return schema


def config_schema():
    schema = _schema(ConfigKeys, "watchclock's config.yml")
    schema["properties"]["watch"] |= {"additionalProperties": CHECKS}
    return schema


def _schema(model, title):
    models = [(each, "validation") for each in (model, *KINDS.all().values())]
    definitions = models_json_schema(models, schema_generator=_AsTyped)[1]["$defs"]
    _add_checks(definitions)
    top = definitions.pop(model.__name__)
    return {"$schema": _AsTyped.schema_dialect, **top, "title": title, "$defs": definitions}


def _add_checks(definitions):
    """The forms that `parse_checks` takes: one check or a list, each with its options, a lone value or nothing."""
    forms, bare = {}, []
    for name, kind in KINDS.all().items():
        options, lone = definitions[kind.__name__], kind.shorthand or name
        ways = [{"$ref": f"#/$defs/{kind.__name__}"}]
        if name == "any_of":
            options["properties"][lone] |= CHECKS
            ways.append(CHECKS)
        elif lone in options["properties"] and set(options.get("required", ())) <= {lone}:
            ways.append({"type": ["string", "boolean"] if name == "command" else "string"})
        if "required" not in options:
            ways.append({"type": "null"})
            bare.append(name)
        forms[name] = {"description": options["description"], "anyOf": ways}

    command = definitions[KINDS.all()["command"].__name__]
    command["properties"]["command"] = command["properties"]["run"]
    command["oneOf"] = [{"required": command.pop("required")}, {"required": ["command"]}]

    check = {"$ref": "#/$defs/Check"}
    definitions["Check"] = {
        "anyOf": [{"type": "object", "properties": forms, "additionalProperties": False}, {"enum": bare}]
    }
    definitions["Checks"] = {"anyOf": [check, {"type": "array", "items": check}]}
