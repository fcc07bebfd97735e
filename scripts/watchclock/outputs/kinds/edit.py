"""`kind: edit`: adds and removes an issue's or a pull request's labels, or closes it."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote

from pydantic import Field

from watchclock.base.errors import GitHubError, PublishError
from watchclock.base.schema import Flag
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.outbox.fields import (
    Labels,
    TargetedKind,
    TargetFileKeys,
    TargetKeys,
    TypedLabels,
    chosen_labels,
)
from watchclock.outputs.outbox.kind import OutboxFile, Sent
from watchclock.system.github.client import GitHub
from watchclock.system.github.issues import label_names
from watchclock.system.github.reachable import read_issue


class EditKeys(TargetKeys):
    allow_labels: Labels = Field(default=(), description="The labels that it may add and remove.")
    close: Flag = Field(default=False, description="Whether it may close.")


class EditFileKeys(TargetFileKeys):
    add: TypedLabels = ()
    remove: TypedLabels = ()
    close: Flag = False


class EditOutput(TargetedKind[EditKeys, EditFileKeys]):
    """Labels on issues and pull requests, and closing them."""

    kind = "edit"
    job_keys = EditKeys
    file_keys = EditFileKeys

    @property
    def permissions(self) -> Mapping[str, str]:
        return self.on_each_target("no {} can be labelled or closed")

    @property
    def labels(self) -> Sequence[str]:
        return self.options.allow_labels

    def instructions(self, issues: Sequence[int]) -> tuple[str, str]:
        labels = self.options.allow_labels
        change = f'add: ["{labels[0]}"]' if labels else "close: true"
        example = f"---\nkind: edit\nnumber: {[*issues, 12][0]}\n{change}\n---"
        return f"changes an issue or a pull request. {self._choices()} {self.targets_in_words(issues)}", example

    def _choices(self) -> str:
        labels = ", ".join(self.options.allow_labels)
        closing = "`close: true` closes it." if self.options.close else "It may not close."
        return f"`add` and `remove` take these labels: {labels}. {closing}" if labels else closing

    def validated(self, keys: EditFileKeys, body: str, issues: Sequence[int]) -> EditFileKeys:
        add, remove = (chosen_labels(typed, self.options.allow_labels) for typed in (keys.add, keys.remove))
        if keys.close and not self.options.close:
            raise ValueError("this job may not close anything. Remove `close`.")
        if not (add or remove or keys.close):
            raise ValueError(f"it changes nothing. {self._choices()}")
        if both := [label for label in add if label in remove]:
            raise ValueError(f"it both adds and removes {both[0]}. Choose one.")
        return keys.model_copy(update={"number": self.number_for(keys, issues), "add": add, "remove": remove})

    def send(self, file: OutboxFile[EditFileKeys], work: FinishedWork) -> Sent:
        github, keys, number = work.site.github, file.keys, self.target(file)
        issue = read_issue(github, number)
        present = label_names(issue["labels"])
        if new := [label for label in keys.add if label.casefold() not in present]:
            after = label_names(github.write("POST", f"issues/{number}/labels", {"labels": new}))
            if not after >= {label.casefold() for label in new}:
                fault = f"GitHub left the label {', '.join(new)} off #{number}."
                raise PublishError(fault, "Use a token whose owner has write access to the repository.")
        for label in keys.remove:
            if label.casefold() in present:
                _remove(github, number, label)
        if keys.close and issue["state"] == "open":
            github.write("PATCH", f"issues/{number}", {"state": "closed"})
        if file.body:
            work.warn(f"{file.name}: an edit has no text, so the text below its front matter was not posted.")
        changes = [*(f"added {label}" for label in keys.add), *(f"removed {label}" for label in keys.remove)]
        # A plain link to a pull request would read as a proposal.
        link = f"{issue['html_url']}#issue-{issue.get('id', number)}"
        return Sent(f"Edited #{number} ({', '.join(changes + ['closed it'] * keys.close)})", link)


def _remove(github: GitHub, number: int, label: str) -> None:
    try:
        github.write("DELETE", f"issues/{number}/labels/{quote(label, safe='')}")
    except GitHubError as error:
        if error.status != 404:  # It is gone already, also where the first reply was lost.
            raise
