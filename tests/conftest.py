"""The fixtures that every test may use. Each has a guide at the top of its module in tests/support."""

import pytest
from hypothesis import HealthCheck, settings

from support.github import BareRepository, FakeGitHub, serve
from support.project import Project

pytest_plugins = ["support.act", "support.claude"]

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
