"""Short ways to write a job whose command fills the outbox."""

import shutil

from support.ticking import command, job_text

COPY = 'cp -R "$HOME"/outbox/. "$WATCHCLOCK_OUTBOX"; echo ran >> "$HOME/runs"'


def file_text(kind, body="Some words.", **keys):
    return "\n".join(["---", f"kind: {kind}", *(f"{key}: {value}" for key, value in keys.items()), "---", body, ""])


def will_write(project, *texts, **named):
    """What the job's next runs put into the outbox: 1.md, 2.md and so on."""
    folder = project.home / "outbox"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in ({f"{number}.md": text for number, text in enumerate(texts, 1)} | named).items():
        (folder / name).write_bytes(text.encode())


def outbox_job(project, *keys, also="true"):
    project.job("nightly", job_text(*keys, command(f"{COPY}; {also}")))


def runs(project):
    return len((project.home / "runs").read_text().split())
