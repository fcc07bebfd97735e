"""Reads the declared surface as `{name: facts}`: the command line, the actions and the schemas."""

import contextlib
import json
from collections import defaultdict

import click
import yaml

from support.project import ROOT
from watchclock.cli.main import watchclock


def command_line():
    return dict(_command(watchclock, "watchclock", None))


def _command(command, name, parent):
    command._help_option = None  # click keeps the one from the first call, which a test may have made with no parent.
    context = click.Context(command, parent, **command.context_settings)
    yield name, set()
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    for position, argument in enumerate(arguments, 1):
        yield f"{name} <{position}>", set(_parameter(argument))
    for option in command.get_params(context):
        if isinstance(option, click.Option):
            for spelling in option.opts + option.secondary_opts:
                yield f"{name} {spelling}", {*_parameter(option), *_value_taken(command, spelling, context)}
    for sub in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _command(command.get_command(context, sub), f"{name} {sub}", context)


def _parameter(param):
    info = param.to_info_dict()
    yield "required" if param.required else "optional"
    if param.multiple or param.nargs == -1:
        yield "repeatable"
    if param.envvar:
        yield f"from ${param.envvar}"
    yield f"default {json.dumps(info['default'] or None, default=str)}"
    for choice in info["type"].get("choices", ()):
        yield f"choice {choice}"


def _value_taken(command, spelling, context):
    """Asks the parser, since some flags work both with a value and without."""
    parser = command.make_parser(context)
    values, _, order = parser.parse_args([spelling, "word"])
    yield "takes a value" if values[order[0].name] in ("word", ["word"]) else "takes no value"
    with contextlib.suppress(click.UsageError):
        parser.parse_args([spelling])
        yield "works alone"


def actions():
    surface = {}
    for path in [ROOT / "action.yml", *sorted(ROOT.glob("actions/*/action.yml"))]:
        action, name = yaml.load(path.read_bytes(), yaml.BaseLoader), path.relative_to(ROOT).as_posix()
        surface[name] = surface[f"{name} input"] = set()
        for key, details in action.get("inputs", {}).items():
            required = details.get("required") == "true" and "default" not in details
            default = f"default {details.get('default') or 'empty'}"
            surface[f"{name} input {key}"] = {"required"} if required else {"optional", default}
        surface |= {f"{name} output {key}": set() for key in action.get("outputs", {})}
    return surface


def keys():
    surface = defaultdict(set)
    for name in ("job", "config"):
        schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes())
        for path, fact in _keys(schema, (name,), schema["$defs"]):
            surface[" ".join(path)].add(fact)
    return dict(surface)


def _keys(node, path, definitions, within=""):
    """Pairs of a key's path and a fact. How the schema names and nests its definitions makes no difference."""
    if not isinstance(node, dict) or "any_of" in path[:-2]:  # Checks nest without end.
        return
    if "$ref" in node:
        yield from _keys(definitions[node["$ref"].rpartition("/")[2]], path, definitions, within)
    for choice in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
        yield from _keys(choice, path, definitions, within)
    types = node.get("type", [])
    for name in [types] if isinstance(types, str) else types:
        yield path, f"{within}{name}"
    for value in [node["const"]] if "const" in node else node.get("enum", ()):
        yield path, f"{within}choice {value}"
    if node.get("default") is not None:
        yield path, f"default {json.dumps(node['default'])}"
    yield from _keys(node.get("items"), path, definitions, "list of ")
    for child in (node.get("additionalProperties"), *node.get("patternProperties", {}).values()):
        yield from _keys(child, (*path, "*"), definitions)
    for key, child in node.get("properties", {}).items():
        if "any_of" not in path[:-1]:
            yield (*path, key), "required" if key in node.get("required", ()) else "optional"
            yield from _keys(child, (*path, key), definitions)
