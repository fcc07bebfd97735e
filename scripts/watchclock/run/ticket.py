"""The ticket: what the gate hands to the work. It names no path of the machine, so any runner can use it."""

from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from watchclock.base.errors import CannotLook
from watchclock.base.item import Item
from watchclock.job.config import Config, parse_config
from watchclock.job.job_file import Job, parse_job
from watchclock.ledger.records import Record

FORMAT = 1


@dataclass(frozen=True)
class Ticket:
    claim: Record
    items: tuple[Item, ...]
    name: str = ""
    label: str = ""
    job_text: str = ""  # The job and config.yml as the gate read them. The agent cannot change these copies.
    config_text: str = ""
    notes: tuple[str, ...] = ()  # Sections for the prompt: what people have said about the work.

    @classmethod
    def issue(cls, job: Job, config: Config, claim: Record, items: tuple[Item, ...]) -> "Ticket":
        path = PurePosixPath(job.label)
        return cls(claim, items, job.name, path.name if path.is_absolute() else job.label, job.text, config.text)

    def read_job(self) -> tuple[Job, Config]:
        config = parse_config(self.config_text)
        return replace(parse_job(self.job_text, self.label, self.name, config), name=self.name), config

    def to_json(self) -> dict[str, Any]:
        return {"v": FORMAT, **asdict(self)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Ticket":
        if data["v"] > FORMAT:
            raise CannotLook(
                f"A run's ticket has format {data['v']}, and this release reads {FORMAT}.", "Upgrade watchclock."
            )
        items = tuple(Item(**item) for item in data["items"])
        return cls(
            data["claim"],
            items,
            data["name"],
            data["label"],
            data["job_text"],
            data["config_text"],
            tuple(data.get("notes", ())),
        )
