"""Switches one defence off, from outside the product, to show that the campaign notices."""

import contextlib
from unittest import mock

from watchclock.alerts.sending import AlertSender
from watchclock.base.finding import Status
from watchclock.checks.counting import CountedCheck
from watchclock.ledger.store import MemoryStore
from watchclock.system.github.client import GitHub

_swap, _create = MemoryStore.swap, GitHub.create


def _last_writer_wins(store, key, page, data, files):
    return _swap(store, key, store.read(key).get(key, page), data, files)


def _create_blindly(github, path, body, *, find):
    return _create(github, path, body, find=lambda: None)


def _take_its_word(check, context):
    return check.finding(Status.OK, "The agent says that it is done.")


def _tell_nobody(sender, settings, *, thorough):
    """As without `--alert`."""


DEFENCES = {
    "compare-and-swap": (MemoryStore, "swap", _last_writer_wins),
    "look-before-create": (GitHub, "create", _create_blindly),
    "evidence": (CountedCheck, "look", _take_its_word),
    "alerts": (AlertSender, "through_issues", _tell_nobody),
}


def without(defence):
    return mock.patch.object(*DEFENCES[defence]) if defence else contextlib.nullcontext()
