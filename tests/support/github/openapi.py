"""Holds the fake's replies to GitHub's own OpenAPI description, which is downloaded once into .cache/."""

import fcntl
import hashlib
import json
from functools import cache, reduce
from operator import getitem
from pathlib import Path

from support.github.routing import GRAPHQL, ROUTES
from support.npm import npm_file

PACKAGE = "@octokit/openapi@24.0.0"
INTEGRITY = "sha512-KIpEIm6oND1tyTT3m/xyJZVJuduifs9BKLevaIjm+MBheg4ossTzLrx2leNgJoXccoIx5SjGGH/Esu/yecjirg=="
MEMBER = "generated/api.github.com.json"
CACHE = Path(__file__).resolve().parents[3] / ".cache" / "github-openapi"
NULL = {"enum": [None]}
ERRORS = {"error": "basic-error", "invalid": "validation-error"}


@cache
def violations(method, operation, status, text):
    """What is wrong with one reply, given as JSON text. A refusal has no `operation`."""
    if operation == GRAPHQL:
        return []
    key = f"{method} {operation} {status}" if operation else "invalid" if status == 422 else "error"
    if key not in _schemas():
        return [f"{key}: GitHub describes no such reply"]
    return [
        f"{key}: {error.json_path}: {error.message[:300]}" for error in _validator(key).iter_errors(json.loads(text))
    ]


@cache
def _validator(key):
    # Imported here because it is slow, and most tests never need it.
    from openapi_schema_validator import OAS30Validator, oas30_format_checker

    return OAS30Validator(_schemas()[key], format_checker=oas30_format_checker)


@cache
def _schemas():
    wanted = sorted(f"{route.method} {route.template}" for route in ROUTES)
    trimmed = CACHE / f"{hashlib.sha256(Path(__file__).read_bytes() + repr(wanted).encode()).hexdigest()[:16]}.json"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not trimmed.exists():
            partial = trimmed.with_suffix(".partial")
            partial.write_text(json.dumps(_trim(json.loads(npm_file(PACKAGE, INTEGRITY, MEMBER).read_bytes()))))
            partial.replace(trimmed)
    return json.loads(trimmed.read_text())


def _trim(description):
    """{"METHOD path status": schema} for the fake's routes, with references resolved and prose dropped."""

    def resolve(node):
        if isinstance(node, list):
            return [resolve(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return resolve(reduce(getitem, node["$ref"].split("/")[1:], description))
        if node.get("nullable") and node.keys() & {"allOf", "anyOf", "enum", "oneOf"}:
            # GitHub means "or null" here, where a strict reading of OpenAPI 3.0 would ignore `nullable`.
            return {"anyOf": [NULL, resolve(node | {"nullable": False})]}
        return {
            key: resolve(value)
            for key, value in node.items()
            # A discriminator points at references, and `oneOf` decides as well without it.
            if key != "discriminator" and not (key in ("description", "example", "title") and isinstance(value, str))
        }

    schemas = {key: resolve(description["components"]["schemas"][name]) for key, name in ERRORS.items()}
    for route in ROUTES:
        for status, response in description["paths"][route.template][route.method.lower()]["responses"].items():
            if status.startswith("2"):
                schema = response.get("content", {}).get("application/json", {}).get("schema")
                schemas[f"{route.method} {route.template} {status}"] = resolve(schema or NULL)
    return schemas
