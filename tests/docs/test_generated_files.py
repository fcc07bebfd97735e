"""The schemas and the reference tables say what the code says."""

import json
import subprocess
import sys

import frontmatter
import pytest
import yaml
from jsonschema import Draft202012Validator

from support.checkout import ROOT
from watchclock.base.errors import UsageError
from watchclock.checks.engine import parse_checks, parse_named_checks
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job

SCHEMAS = {name: json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes()) for name in ("job", "config")}
ACTIONS = [ROOT / "action.yml", *sorted(ROOT.glob("actions/*/action.yml"))]
TEMPLATES = sorted((ROOT / "workflows-templates/jobs").glob("*.md"))


def test_nothing_is_stale():
    done = subprocess.run([sys.executable, ROOT / "tools/generate.py", "--check"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("path", ACTIONS, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_shortened_tables_name_every_input_and_output(path):
    action = yaml.safe_load(path.read_bytes())
    pages = "".join((ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("actions", "heartbeat"))

    assert [name for name in [*action["inputs"], *action["outputs"]] if f"`{name}`" not in pages] == []


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_well_formed_and_part_of_the_package(name):
    Draft202012Validator.check_schema(SCHEMAS[name])

    assert json.loads((ROOT / f"scripts/watchclock/schemas/{name}.schema.json").read_bytes()) == SCHEMAS[name]


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.name)
def test_a_template_fits_the_schema(path):
    Draft202012Validator(SCHEMAS["job"]).validate(frontmatter.load(path).metadata)


CASES = {
    "one cron": ("job", "schedule: 47 8 * * *", True),
    "a limit that is off": ("job", "limits: {timeout: off, turns: 9}", True),
    "a check by name": ("job", "expect: [result, pr]", True),
    "a lone value": ("job", "expect: {file: a.md}", True),
    "a command with options": ("job", "expect: [{command: {command: make, timeout: 1m}}]", True),
    "nested alternatives": ("job", "expect: [{any_of: {grace: 1h, checks: [pr, {any_of: [issue]}]}}]", True),
    "a refused input": ("job", "tools: {deny_input: [{tool: Bash, matches: x}]}", True),
    "a standing check": ("config", "watch: {work: {heartbeat: 6d}}", True),
    "an unknown key": ("job", "schedul: 47 8 * * *", False),
    "an unknown way to publish": ("job", "publish: {as: mail}", False),
    "a mapping in a list of paths": ("job", "context: [{a: b}]", False),
    "a refused input with no pattern": ("job", "tools: {deny_input: [{tool: Bash}]}", False),
    "an unknown kind": ("job", "expect: [{pull: {}}]", False),
    "an unknown option in an alternative": ("job", "expect: [{any_of: [{pr: {titel: x}}]}]", False),
    "a check without what it requires": ("job", "expect: [file]", False),
    "an unknown option in a standing check": ("config", "watch: {work: {heartbeat: {age: 6d}}}", False),
}


def is_read(name, text):
    try:
        if name == "job":
            parse_checks(parse_job(f"---\n{text}\n---\nWork.", "a.md", "a", parse_config()).document.at("expect"))
        else:
            parse_named_checks(parse_config(text).watch)
    except UsageError:
        return False
    return True


@pytest.mark.parametrize(("name", "text", "valid"), CASES.values(), ids=CASES)
def test_the_schema_and_the_reader_agree(name, text, valid):
    assert Draft202012Validator(SCHEMAS[name]).is_valid(yaml.safe_load(text)) == is_read(name, text) == valid
