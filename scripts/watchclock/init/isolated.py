"""Splits a template's one job into three, so that the agent never runs beside a token that can write."""

import re
import textwrap
from dataclasses import replace

from watchclock.base.errors import UsageError
from watchclock.init.templates import Template
from watchclock.sources.engine import source_of

_UPLOAD = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0"
_DOWNLOAD = "actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1"
_ONE_JOB = re.compile(
    r"(?P<head>.*^jobs:\n)  \w+:\n    name: [^\n]*\n(?P<condition>    if: [^\n]*\n(?:      [^\n]*\n)*)?"
    r"(?P<runner>    runs-on: [^\n]*\n)(?P<timeout>    timeout-minutes: [^\n]*\n)    permissions:\n(?P<rights>.*?)"
    r"    steps:\n      - uses: (?P<checkout>actions/checkout[^\n]*)\n        with:\n[^\n]*\n"
    r"(?P<history>          fetch-depth: 0[^\n]*\n)?(?P<set_up>.*?)"
    r"      - uses: OWNER/watchclock@v1\n        with:\n(?P<inputs>(?:          [^\n]*\n)*)(?P<env>.*)",
    re.DOTALL | re.MULTILINE,
)


def isolated(template: Template) -> Template:
    found, job = _ONE_JOB.fullmatch(template.files[template.workflow_path]), template.job
    if not (found and job):
        raise UsageError(f"The template {template.name!r} has no job to split.", "Leave out --isolated.")
    scopes = dict(re.findall(r"([\w-]+): (\w+)", re.sub(r"#.*", "", found["rights"])))
    write = "{" + ", ".join(f"{scope}: {level}" for scope, level in scopes.items()) + "}"
    # Settle does all the posting. The agent of a job that is about issues may want to read more of them.
    source = source_of(job)
    needed = {"contents", *(source.permissions if source else ())}
    read = "{" + ", ".join(f"{scope}: read" for scope in scopes if scope in needed) + "}"
    checkout = f"      - uses: {found['checkout']}\n        with: {{persist-credentials: false}}\n"
    for_reading = checkout.replace("false}", "false, fetch-depth: 0}") if found["history"] else checkout

    def inputs(*names: str) -> str:
        return "".join(line for line in found["inputs"].splitlines(True) if line.split(":")[0].strip() in names)

    # A job's own secrets are for its `run` command, or else for what watchclock sends for it.
    for_work, for_delivery = (found["env"], "") if not job.is_agent and not job.has("outbox") else ("", found["env"])
    jobs = f"""\
  gate: # Claims the slot. A tick that skips ends here.
{found["condition"] or ""}{found["runner"]}    timeout-minutes: 10
    permissions: {write}
    outputs:
      ticket: ${{{{ steps.gate.outputs.ticket }}}}
    steps:
{checkout}      - id: gate
        uses: OWNER/watchclock/actions/gate@v1
        with:
{inputs("job", "paused", "doctor")}{for_delivery}\
  work: # The only job that runs the work. Its token cannot write.
    needs: gate
    if: needs.gate.outputs.ticket != ''
{found["runner"]}{found["timeout"]}    permissions: {read}
    steps:
{for_reading}{found["set_up"]}      - uses: OWNER/watchclock/actions/work@v1
        with:
          ticket: ${{{{ needs.gate.outputs.ticket }}}}
{inputs("claude_code_oauth_token", "anthropic_api_key")}{for_work}\
      - if: always()
        uses: {_UPLOAD}
        with:
          {_artifact("/bundle")}
          retention-days: 1
          overwrite: true
  settle: # Checks the bundle, delivers it, and alerts.
    needs: [gate, work]
    if: always() && needs.gate.outputs.ticket != ''
{found["runner"]}    timeout-minutes: 15
    permissions: {write}
    steps:
{checkout}      - continue-on-error: true # With no bundle, the run is settled as lost.
        uses: {_DOWNLOAD}
        with:
          {_artifact("")}
      - uses: OWNER/watchclock/actions/settle@v1
        with:
          ticket: ${{{{ needs.gate.outputs.ticket }}}}
{for_delivery}"""
    head = re.sub(r"\n\n+", "\n", found["head"])
    return replace(template, files=template.files | {template.workflow_path: head + jobs})


def _artifact(file: str) -> str:
    lines = f"name: ${{{{ needs.gate.outputs.ticket }}}}\npath: ${{{{ runner.temp }}}}/watchclock-bundle{file}"
    return textwrap.indent(lines, " " * 10).lstrip()
