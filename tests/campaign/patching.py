"""Puts stand-ins into the product from outside, under every name by which its modules have imported the original."""

import contextlib
import importlib
import pkgutil
from functools import cache, cached_property

import watchclock


@cache
def _modules():
    """All are imported now: one that was first imported later would keep a stand-in for good."""
    names = (found.name for found in pkgutil.walk_packages(watchclock.__path__, "watchclock."))
    return [importlib.import_module(name) for name in names if not name.endswith("__main__")]


def everywhere(original, stand_in):
    places = [(module, name) for module in _modules() for name, value in vars(module).items() if value is original]
    assert places, f"The product no longer has {original}."
    return [(module, name, stand_in) for module, name in places]


def unlocked_properties():
    """Before Python 3.12, all objects of a class share the lock of a cached property. Our processes are threads."""
    classes = {value for module in _modules() for value in vars(module).values() if isinstance(value, type)}
    properties = (value for each in classes for value in vars(each).values() if isinstance(value, cached_property))
    return [(each, "lock", contextlib.nullcontext()) for each in properties if hasattr(each, "lock")]


@contextlib.contextmanager
def patched(changes):
    """Each change is an object, the name of one of its attributes, and the new value."""
    before = [(holder, name, getattr(holder, name)) for holder, name, _ in changes]
    try:
        for change in changes:
            setattr(*change)
        yield
    finally:
        for change in before:
            setattr(*change)
