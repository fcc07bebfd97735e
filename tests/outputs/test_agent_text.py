import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from watchclock.base.markers import NOTICE, work_named_in
from watchclock.outputs.agent_text import safe_markdown, safe_plain

CLOSES = re.compile(r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+([\w/]*#\d|https://github.com/a/b/issues)", re.I)


@pytest.mark.parametrize(
    "text",
    [
        "## 見出し\n\n- **太字** と [link](https://example.com/a#b)\n- [x] done\n\n| a | b |\n|---|---|\n| 1 | 2 |",
        "Write to me@example.com, and see #12. This fixes the parser.",
        "Use `@property` or `![a](b)`.\n\n```python\n@cache\ndef f(): ...\n/retry\n<!-- a -->\n```",
        "See https://medium.com/@someone/post and [it](https://npmjs.com/package/@a/b).",
        "Rust's vec![1, 2] and #![allow(x)], it&#39;s\n\nhttps://e.test/a?x=1&by=@me",
        "<details><summary>More</summary>\n\n/usr/bin/env is a path.\n\n</details>",
    ],
)
def test_harmless_markdown_is_unchanged(text):
    assert safe_markdown(text) == text


LIVE = [
    "@octocat", "(@acme/team)", "お願い@octocat", "&#64;octocat", "_@octocat_", "Fixes #9", "closes: a/b#9",
    "RESOLVED https://github.com/a/b/issues/9", "![x](https://e.test/x.png)", "!![x](//e.test)", "<IMG src=//e.test>",
    "![x][r]\n\n[r]: https://e.test/x", "\n/retry", "<!-- Watchclock-Work: other/1 -->", "\nWatchclock-Work: other/1",
    "<!-- watchclock: {} -->", "@claude", "![r]\n\n[r]: //e.test", "![a [b]](//e.test)", "<div>&#00000000064;octocat",
]  # fmt: skip
AROUND = [
    "`",
    "``",
    "\n```\n",
    "\n~~~\n",
    "\n\n",
    "\n",
    " ",
    "    ",
    "<div>",
    "</div>",
    "| a |\n|-|\n|",
    "|",
    "\\",
    "> ",
]


def assert_inactive(text):
    html = MarkdownIt("commonmark").enable("table").render(text)
    prose = re.sub(r"<code[^>]*>.*?</code>", "", html, flags=re.DOTALL)
    assert not re.search(r"(?<![A-Za-z0-9])(@|&#0*64;?)[a-z]|<img|^(<p>)?/retry\b(?!/)", prose, re.I | re.M), text
    assert not (CLOSES.search(text) or work_named_in(text) or NOTICE in text or re.search(r"\B@claude", text)), text


@pytest.mark.parametrize("text", LIVE)
def test_what_would_act_does_not(text):
    with pytest.raises(AssertionError):
        assert_inactive(text)
    assert_inactive(safe_markdown(text))


@given(st.lists(st.sampled_from(LIVE) | st.sampled_from(AROUND), max_size=8))
def test_no_markup_around_it_lets_it_act(parts):
    assert_inactive(safe_markdown("".join(parts)))


@pytest.mark.parametrize(
    "text",
    [
        "Fi&#120;es #9", "&#x46;ixes #9", "Fixes&nbsp;#9", "Fixes\u3000#9", "Fixes &#x23;9", "Fixes #&#57;",
        "Fixes <b>#9</b>", "Fixes a&#47;b#9",
    ],
)  # fmt: skip
def test_a_closing_keyword_does_not_come_back_when_the_text_is_rendered(text):
    def closes(markdown):
        return bool(CLOSES.search(re.sub(r"<[^>]*>", "", MarkdownIt("commonmark").render(markdown))))

    assert (closes(text), closes(safe_markdown(text))) == (True, False)


@pytest.mark.parametrize("around", ["詳細は{} を", '<a href="{}">x</a>', "[see {}"])
def test_an_address_that_github_may_not_link_still_works_and_mentions_nobody(around):
    assert safe_markdown(around.format("https://e.test/@me")) == around.format("https://e.test/%40me")


def test_an_image_becomes_a_link():
    assert safe_markdown("![chart](https://e.test/x.png)") == "[chart](https://e.test/x.png)"


def test_a_code_block_that_is_left_open_is_closed():
    assert safe_markdown("````sh\nls") == "````sh\nls\n````"


@pytest.mark.parametrize(
    "live", ["@octocat", "[skip ci]", "fixes #9", "\nCo-authored-by: A <a@b>", "\nskip-checks: true"]
)
def test_a_commit_message_has_no_code_to_hide_in(live):
    safe = safe_plain(f"`{live}`")
    assert (live in safe, safe.replace("\u200b", "")) == (False, f"`{live}`")
