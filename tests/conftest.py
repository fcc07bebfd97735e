"""The fixtures that every test may use. Each has a guide at the top of its module in tests/support."""

import pytest
from hypothesis import HealthCheck, settings

from support.github import BareRepository, FakeGitHub, serve
from support.project import Project

pytest_plugins = ["support.act", "support.claude"]
# What --quick leaves out: tests that use one of these fixtures, or whose id contains one of these texts.
SLOW_TESTS = ("/campaign/", "test_benchmark_setup", "test_launchers", "test_packaging", "_on_a_phone")
SLOW_FIXTURES = {"project", "hosted", "github", "claude", "act"}

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


@pytest.fixture
def project(tmp_path_factory):
    """A clone whose origin is a bare repository on disk. There is no GitHub."""
    directory = tmp_path_factory.mktemp("project")
    return Project(directory, BareRepository(directory / "origin.git").path)


@pytest.fixture
def github(tmp_path_factory):
    """The fake GitHub, serving acme/demo. A reply that breaks GitHub's API description fails the test."""
    fake = FakeGitHub(BareRepository(tmp_path_factory.mktemp("github") / "demo.git"))
    with serve(fake):
        yield fake


@pytest.fixture
def hosted(github, tmp_path_factory):
    """A clone whose origin is the fake GitHub, with a workflow's token in its environment."""
    clone = Project(tmp_path_factory.mktemp("hosted"), github.git.path, github.clone_url)
    clone.env |= github.env
    return clone


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Only tests that need no repository, CLI, act or browser.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=list(filter(_is_slow, items)))
        items[:] = [item for item in items if not _is_slow(item)]


def _is_slow(item):
    return bool(SLOW_FIXTURES.intersection(item.fixturenames) or any(part in item.nodeid for part in SLOW_TESTS))
