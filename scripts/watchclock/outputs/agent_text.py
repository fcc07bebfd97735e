"""The agent's own Markdown, made safe to post: it renders as written, and nothing in it acts.

A zero-width space breaks what would act. Code keeps every character where GitHub ignores it anyway.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_BREAK = "\u200b"
_TAG = "\ue000"  # A private character, which marks a place while the text is parsed.
_ROUNDS = 4
_FLAGS = re.IGNORECASE | re.ASCII | re.MULTILINE
_CONTROL = re.compile(rf"[\x00-\x08\x0b-\x1f\x7f{_TAG}]")
_ISSUE = (
    r"[\s:*_~\[<(\\]*+"
    r"(?:(?:[\w.-]++/[\w.-]++)?(?:#|&#35;|&num;)\d|gh-\d|https?://(?:[^/\s]{1,100}+/){3}(?:issues|pull)/)"
)
# These act on the raw text, also in code: our markers, claude-code-action's trigger, and closing keywords, since a
# squash makes a commit message of a pull request's text. Each match ends where the break goes.
_ANYWHERE = re.compile(
    r"watchclock(?=-(?:work|outbox|key)\b)|<!(?=--\s*+watchclock)|(?<![a-z0-9])@(?=claude)"
    rf"|(?<![a-z0-9])(?:c(?=lose[sd]?{_ISSUE})|f(?=ix(?:e[sd])?{_ISSUE})|r(?=esolve[sd]?{_ISSUE}))",
    _FLAGS,
)
_MENTION = r"(?<![a-z0-9])(?:@|&commat;|&#0{0,6}64;|&#x0{0,6}40;)(?![\s\u200b])"
_IN_PROSE = re.compile(
    rf"(?P<url>(?<![^\s(<])https?://[a-z0-9-]++(?:\.[a-z0-9-]++)++/[\w./~%?=+:,-]*+@[\w./~%?=+:,@-]*+)"
    rf"|(?P<mention>{_MENTION})"
    r"|(?P<image>(?<!!)!++(?=\[))"
    r"|(?P<element><(?=(?:img|image|picture|source|video|audio|svg)\b))"
    r"|(?P<comment><!(?=--))"
    r"|(?P<command>^[ \t]*+/(?=[a-z][\w-]*+(?!/)))",
    _FLAGS,
)
_IN_A_COMMIT = re.compile(
    rf"{_MENTION}|\[(?=(?:skip[ -](?:ci|actions)|ci[ -]skip|no[ -]ci|actions[ -]skip)\])"
    r"|^[ \t]*+(?=(?:skip-checks|on-behalf-of|[a-z-]{1,30}-by)[ \t]*+:)",
    _FLAGS,
)


def safe_markdown(text: str) -> str:
    """For the body of an issue, a comment or a pull request."""
    text = _ANYWHERE.sub(rf"\g<0>{_BREAK}", _CONTROL.sub("", text))
    # A change can turn HTML into prose, or prose into a heading, so the result is read again.
    for _ in range(_ROUNDS):
        text, before = _without_live_parts(text), text
        if text == before:
            break
    else:
        text = _IN_PROSE.sub(_inactive, text)
    return _with_fence_closed(_ANYWHERE.sub(rf"\g<0>{_BREAK}", text))


def safe_plain(text: str) -> str:
    """For a title or a commit message, where nothing is code."""
    return _IN_A_COMMIT.sub(rf"\g<0>{_BREAK}", _ANYWHERE.sub(rf"\g<0>{_BREAK}", _CONTROL.sub("", text)))


def _without_live_parts(text: str) -> str:
    tagged = _IN_PROSE.sub(lambda match: f"{match[0]}{_TAG}{match.start()}{_TAG}", text)
    if tagged == text:
        return text
    tokens = list(_flat(_parser().parse(tagged)))
    code, html = _tags(tokens, "fence", "code_block", "code_inline"), _tags(tokens, "html_block")

    def changed(match: re.Match[str]) -> str:
        is_link = match.lastgroup == "url" and match.start() not in html
        return match[0] if is_link or match.start() in code else _inactive(match)

    return _IN_PROSE.sub(changed, text)


def _inactive(match: re.Match[str]) -> str:
    """An image becomes a link to it."""
    by_group = {
        "url": match[0].replace("@", "%40"),
        "image": "",
        "element": "&lt;",
        "command": match[0].replace("/", f"{_BREAK}/"),
    }
    return by_group.get(match.lastgroup or "", match[0] + _BREAK)


def _with_fence_closed(text: str) -> str:
    """What follows the text must not become part of its last code block."""
    if "```" not in text and "~~~" not in text:
        return text
    last = _parser().parse(f"{text}\n\n{_TAG}")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _flat(tokens: Iterable["Token"]) -> Iterator["Token"]:
    for token in tokens:
        yield token
        yield from _flat(token.children or ())


def _tags(tokens: Iterable["Token"], *types: str) -> set[int]:
    texts = (token.content for token in tokens if token.type in types)
    return {int(place) for text in texts for place in re.findall(rf"{_TAG}(\d+){_TAG}", text)}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")
