"""A server that is plainer than GitHub."""

import pytest

from watchclock.base.errors import GitHubError
from watchclock.system.github.client import GitHub
from watchclock.system.github.transport import connect


@pytest.fixture
def client(github):
    return GitHub(github.full_name, connect(github.url, github.token))


def test_a_missing_field_is_empty_if_it_is_optional_and_else_an_error_with_its_name(client, github):
    github.add_issue()
    (issue,) = client.pages("issues")
    assert issue["commit_id"] is None
    with pytest.raises(GitHubError, match="lacks the field `sha`"):
        issue["user"]["sha"]


def test_a_missing_route_has_no_details_but_a_refusal_is_an_error(client, github):
    assert list(client.details("pulls/1/unknown")) == []
    github.faults.fail("GET", "/files$", status=403)
    with pytest.raises(GitHubError, match="403"):
        list(client.details("pulls/1/files"))
