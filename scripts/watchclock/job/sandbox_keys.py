"""The key `sandbox`: a yes or no, or what the sandbox lets in beyond its defaults."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from watchclock.base.schema import Flag, Many, Model
from watchclock.base.secrets import CLAUDE_KEYS
from watchclock.base.words import parse_bool, shown

MCP_FILE = ".mcp.json"  # It names programs that a later run starts outside the sandbox.


def _variable(text: str) -> str:
    name = text.strip()
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"{shown(text)} is not a variable's name. List each name alone, like DATABASE_URL.")
    if name in CLAUDE_KEYS:
        raise ValueError(f"{name} never enters the sandbox. Give your tests a key of their own, under another name.")
    if name in {"GITHUB_TOKEN", "GH_TOKEN"} or re.fullmatch(r"WATCHCLOCK_\w*TOKEN", name):
        raise ValueError(f"{name} never enters the sandbox. Give the agent a token with the input `agent_token`.")
    return name


def _path(text: str) -> str:
    if not text.strip() or re.search(r"[*?$\0]", text):
        raise ValueError(f"{shown(text)} is not a plain path. Name a folder or a file, like ~/.cache/pip.")
    return text.strip()


class SandboxKeys(Model):
    write: Many[Annotated[str, AfterValidator(_path)]] = Field(
        default=(), description="More paths that it can read and write, such as `~/.cache/pip` or `.env`."
    )
    env: Many[Annotated[str, AfterValidator(_variable)]] = Field(
        default=(), description="The names of more variables that it gets."
    )


def _switched(value: Any) -> Any:
    if isinstance(value, str | bool):
        return {} if parse_bool(str(value)) else None
    return value


SandboxKey = Annotated[SandboxKeys | None, BeforeValidator(_switched, json_schema_input_type=SandboxKeys | Flag)]
