"""Reads an outbox's bytes, and holds them against the job. The stop hook and settle both do this."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.globs import OUTBOX
from watchclock.base.item import Item, issues_among
from watchclock.base.schema import validate
from watchclock.base.secrets import holds_secret, redact
from watchclock.base.words import counted, plain, shown
from watchclock.base.yaml_document import Fragment, decode
from watchclock.outputs.agent_text import as_read
from watchclock.outputs.base import Description, Output
from watchclock.outputs.outbox.folder import MAX_BYTES, MAX_FILE_BYTES, MAX_FILES, NOT_A_FILE
from watchclock.outputs.outbox.front_matter import split_file
from watchclock.outputs.outbox.kind import DescribingKind, OutboxFile, OutboxKind, SentKind

_MAX_NAME = 255
_REMEDY = "Say in the task what the outbox files must hold, or allow more under `outbox` in the job."
_SECRET_REMEDY = "Keep secrets out of the outbox. If this one is real, replace it."


@dataclass(frozen=True)
class Outbox:
    kinds: Sequence[OutboxKind[Any, Any]] = ()  # Those that the job allows.
    files: Sequence[OutboxFile[Any]] = ()  # In the order in which they go out.
    faults: Sequence[Finding] = ()  # With any, nothing goes out.

    @property
    def to_send(self) -> list[tuple[SentKind[Any, Any], OutboxFile[Any]]]:
        return [(file.output, file) for file in self.files if isinstance(file.output, SentKind)]

    @property
    def description(self) -> Description | None:
        found = (file.output.description(file) for file in self.files if isinstance(file.output, DescribingKind))
        return next(found, None)

    def shortfalls(self, files: Sequence[OutboxFile[Any]]) -> list[str]:
        """A sentence for each `min` that these files do not meet."""
        counts = Counter(kind for kind, _ in {(file.output.kind, file.output.subject(file)) for file in files})
        return [
            f"The job needs {counted(kind.options.min, 'file')} of kind `{kind.kind}`, and has {counts[kind.kind]}."
            + " Files with the same `key` count once." * (counts.total() < len(files))
            for kind in self.kinds
            if counts[kind.kind] < kind.options.min
        ]


def outbox_kinds(outputs: Sequence[Output]) -> list[OutboxKind[Any, Any]]:
    return [output for output in outputs if isinstance(output, OutboxKind)]


def read_outbox(
    raw: Mapping[str, bytes], outputs: Sequence[Output], items: Sequence[Item], secrets: Sequence[str]
) -> Outbox:
    kinds, issues = outbox_kinds(outputs), issues_among(items)
    if len(raw) > MAX_FILES or sum(map(len, raw.values())) > MAX_BYTES:
        limits = f"{MAX_FILES} files or {MAX_BYTES:,} bytes"
        return Outbox(kinds, faults=[_fault(f"{OUTBOX}/ holds more than the limit of {limits}. Send less.")])
    files: list[OutboxFile[Any]] = []
    faults, names = secret_faults(raw, secrets), {kind.kind: list[str]() for kind in kinds}
    for name in sorted(raw.keys() - {fault.evidence["name"] for fault in faults}):
        try:
            output, document, body = _split(name, raw[name], kinds, secrets)
            names[output.kind].append(name)
            if len(names[output.kind]) <= output.most(len(items)):  # Reading Markdown is slow.
                keys = output.validated(validate(output.file_keys, document), body, issues)
                copy = sum((file.output, file.keys, file.body) == (output, keys, body) for file in files)
                files.append(OutboxFile(name, output, keys, body, copy))
        except UsageError as error:
            faults.append(_fault(redact(str(error), secrets), name))
        except ValueError as error:
            faults.append(_fault(redact(f"{name}: {error}", secrets), name))
    faults += _too_many(names, kinds, len(items))
    return Outbox(kinds, files, faults or list(map(_fault, Outbox(kinds).shortfalls(files))))


def files_of_kinds(raw: Mapping[str, bytes], outputs: Sequence[Output]) -> list[str]:
    names, kinds = [], outbox_kinds(outputs)
    for name, data in raw.items():
        with contextlib.suppress(UsageError):
            _split(name, data, kinds, ())
            names.append(name)
    return names


def secret_faults(raw: Mapping[str, bytes], secrets: Sequence[str]) -> list[Finding]:
    leaking = [name for name, data in raw.items() if _leaks(f"{name}\n{data.decode(errors='replace')}", secrets)]
    return [_fault(f"{name} holds a secret, so nothing is sent. Remove it.", name, _SECRET_REMEDY) for name in leaking]


def _leaks(text: str, secrets: Sequence[str]) -> bool:
    return holds_secret(text, secrets) or holds_secret(as_read(text), secrets)


def _split(
    name: str, data: bytes, kinds: Sequence[OutboxKind[Any, Any]], secrets: Sequence[str]
) -> tuple[OutboxKind[Any, Any], Fragment, str]:
    if NOT_A_FILE in name or name in {"", ".", ".."} or "\0" in name or len(name) > _MAX_NAME:
        raise UsageError(
            f"{name[:_MAX_NAME].rstrip(NOT_A_FILE)} is not an ordinary file that can be read.",
            f"Put each file right in {OUTBOX}/.",
        )
    verbatim = {key for kind in kinds for key in kind.file_keys.verbatim}
    document, body = split_file(decode(data, name, MAX_FILE_BYTES), name, verbatim)
    typed = document.at("kind").value
    output = next((kind for kind in kinds if kind.kind == plain(str(typed))), None)
    if output is None:
        fault = "`kind` is missing." if typed is None else f"the kind {shown(typed)} is not allowed in this job."
        raise document.at("kind").error(fault, f"Use one of: {', '.join(kind.kind for kind in kinds)}.")
    if any(_leaks(str(value), secrets) for value in document.value.values()):  # YAML's escapes can spell one.
        raise UsageError(f"{name} holds a secret, so nothing is sent.", "Remove it.")
    return output, document, body


def _too_many(by_kind: Mapping[str, list[str]], kinds: Sequence[OutboxKind[Any, Any]], items: int) -> Iterator[Finding]:
    for kind in kinds:
        names = by_kind[kind.kind]
        if len(names) > kind.most(items):
            listed = ", ".join(names[:12]) + (", ..." if names[12:] else "")
            amount = f"{counted(len(names), 'file')} of kind `{kind.kind}` ({listed})"
            yield _fault(f"The outbox has {amount}, and the job allows at most {kind.most(items)}.")


def _fault(sentence: str, name: str = "", remedy: str = _REMEDY) -> Finding:
    return Finding("outbox", Status.FAILED, sentence, {"name": name} if name else {}, remedy)
