"""While a post waited out the outside service's quota, the check for it rang every day."""

from support.watching import cli


def test_waiting_is_quiet_until_the_grace_is_over(hosted, github):
    post = f"{github.url}/posts/not-there-yet"
    hosted.config(f"watch:\n  post: {{url: {{url: '{post}', since: 2026-10-01, grace: 8d}}}}\n")
    for day in ("02", "08"):
        result = cli(hosted, "watch", "--alert", now=f"2026-10-{day}T09:00:00Z")
        assert (result.code, result.json["status"], github.notifications) == (0, "waiting", [])
    assert cli(hosted, "watch", "--alert", now="2026-10-10T09:00:00Z").code == 1
    assert len(github.issues("open")) == 1
