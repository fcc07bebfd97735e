"""The examples in the docs and READMEs are valid, and their links lead somewhere.

A `markdown` block that starts with `---` is a job. A `yaml` block says what it is on its first line: `# config.yml`,
`# checks` or `# workflow`.
"""

import re
import subprocess
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from markdown_it import MarkdownIt

from support.checkout import ROOT
from watchclock.base.yaml_document import load
from watchclock.checks.engine import parse_checks, parse_named_checks
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
OURS = re.compile(r"OWNER/watchclock(?:/(.+))?@v1")


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples(language, first_line):
    return [
        pytest.param(token.content, id=f"{page.relative_to(ROOT)}:{token.map[0] + 1}")
        for page in PAGES
        for token in tokens_of(page)
        if (token.type, token.info.strip(), token.content.partition("\n")[0]) == ("fence", language, first_line)
    ]


def read_job(text):
    job = parse_job(text, "example", "example", parse_config())
    parse_checks(job.document.at("expect"))
    outputs_of(job)
    source_of(job)
    return job


@pytest.mark.parametrize("text", examples("markdown", "---"))
def test_a_job(text):
    assert read_job(text).keys.model_fields_set


@pytest.mark.parametrize("text", examples("yaml", "# config.yml"))
def test_a_config(text):
    assert parse_named_checks(parse_config(text).watch).keys() == yaml.safe_load(text).get("watch", {}).keys()


@pytest.mark.parametrize("text", examples("yaml", "# checks"))
def test_a_list_of_checks(text):
    assert parse_checks(load(text, "example"))


@pytest.mark.parametrize("text", examples("yaml", "# workflow"))
def test_a_workflow(text):
    linted = subprocess.run(["actionlint", "-"], input=text, capture_output=True, encoding="utf-8")
    assert linted.returncode == 0, linted.stdout + linted.stderr

    for step in (step for job in yaml.safe_load(text)["jobs"].values() for step in job.get("steps", ())):
        if "watchclock" in step.get("uses", ""):
            check_step(step, text)


def check_step(step, workflow):
    ours, given = OURS.fullmatch(step["uses"]), step.get("with", {})
    assert ours, f"{step['uses']} is not written like OWNER/watchclock@v1"
    action = yaml.safe_load((ROOT / (ours[1] or "") / "action.yml").read_bytes())
    required = {name for name, spec in action["inputs"].items() if spec.get("required")}
    assert required <= given.keys() <= action["inputs"].keys()
    assert set(re.findall(rf"steps\.{step.get('id')}\.outputs\.(\w+)", workflow)) <= action["outputs"].keys()

    literal = {name: value for name, value in given.items() if "${{" not in str(value)}
    if "prompt" in literal:
        read_job(literal["prompt"])
    if ":" in literal.get("expect", ""):  # Without a colon it is a file's path.
        parse_checks(load(literal["expect"], "expect"))


def anchors_of(page):
    """As GitHub makes them from headings."""
    tokens = tokens_of(page)
    headings = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    parts = urlsplit(link)
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    if parts.scheme or not (parts.fragment and target.suffix == ".md"):
        return bool(parts.scheme) or target.exists()
    return target.exists() and unquote(parts.fragment) in anchors_of(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    links = [link for child in inline if (link := child.attrs.get("href") or child.attrs.get("src"))]

    assert [link for link in links if not leads_somewhere(page, link)] == []
