"""A repository in good order, and short ways to read what doctor says of it."""

from support.ticking import DAILY, RESEARCH, ROOT_STEP, WORKFLOW, day, job_text

STEP = ROOT_STEP.replace("OWNER/", "acme/")
FILE = ".github/workflows/nightly.yml"


def set_up(project, *keys, workflow=WORKFLOW + STEP, files=None):
    job = {".github/watchclock/nightly.md": job_text(DAILY, *(keys or [RESEARCH]))}
    project.commit("Set up", files=job | ({FILE: workflow} if workflow else {}) | (files or {}))
    project.push()


def as_admin(project, github):
    github.secrets.add("ANTHROPIC_API_KEY")
    project.env["GITHUB_TOKEN"] = github.add_token("octocat")


def doctor(project, *args, **options):
    return project.watchclock("doctor", *args, now=day(2), **options)


def troubles(result):
    """["failed secrets", ...] for all that is not ok."""
    return [f"{each['status']} {each['check']}" for each in result.json["findings"] if each["status"] != "ok"]


def about(result, check):
    """The worst finding of this check, with its two texts joined as `text`."""
    findings = [each for each in result.json["findings"] if each["check"] == check]
    found = max(findings, key=lambda each: ["ok", "waiting", "unknown", "failed"].index(each["status"]))
    return found | {"text": f"{found['summary']} {found['remedy']}"}


def everything(project):
    """Each file of the clone, its HOME and its temporary folder, and the remote's refs."""
    paths = (path for name in ("demo", "home", "tmp") for path in (project.directory / name).rglob("*"))
    files = {path: path.is_file() and path.read_bytes() for path in paths}
    return files, project.remote_git("for-each-ref")
