import pytest

from watchclock.base.finding import Finding, Status
from watchclock.base.secrets import holds_secret, redact
from watchclock.cli.output import Printer
from watchclock.system.environment import Environment
from watchclock.system.executor import Finished

JWT = "eyJhbGciOiJFUzI1NiJ9" + ".eyJpc3MiOiJkdW1teS1fIn0" + ".dummy-signature_0123456789"
TOKENS = {
    "an installation token with a JWT": f"ghs_12345_{JWT}",
    "with a short header": "ghs_1_eyJh.eyJp.a-b",
    "with another kind of id": f"ghu_{'a' * 20}_{JWT}",
    "cut short by a message's limit": f"ghs_12345_{JWT}"[:45],
    "a classic token": "ghs_" + "a" * 36,
}


@pytest.mark.parametrize("token", TOKENS.values(), ids=TOKENS)
def test_all_of_a_github_token_is_hidden_and_stops_a_publish(token):
    assert redact(f"It is {token}. Next") == "It is ***. Next"
    assert holds_secret(token)
    assert redact(rf"a\n{token} b%3A{token}") == r"a\n*** b%3A***"
    assert redact(f"\x1b[31m{token}") == "\x1b[31m***"


@pytest.mark.parametrize("token", [JWT, "ya29." + "a-" * 30, "ABSK" + "Qm" * 50 + "="])
def test_a_clouds_token_is_hidden_but_may_be_an_example_in_a_page(token):
    assert redact(f"({token})") == "(***)"
    assert not holds_secret(token)


def test_the_step_summary_hides_a_secret_that_markdown_would_escape(tmp_path):
    env = Environment({"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "DB_PASSWORD": "p@ss*w0rd|[of]-the-db"})
    Printer(env, as_json=True).findings([Finding("file", Status.OK, "It has p@ss*w0rd|[of]-the-db in it.")])
    assert "| It has *** in it. |" in (tmp_path / "summary").read_text()


def test_the_last_lines_of_a_program_hold_no_part_of_a_long_secret():
    key = "\n".join(f"line-{number}-of-the-key" for number in range(30))
    assert Finished(1, f"It is {key}", "refused").tail([key]) == "It is ***\nrefused"
