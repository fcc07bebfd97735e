"""The agent's own Markdown, made safe to post: it renders as written, and nothing in it acts.

A zero-width space breaks what would act. Code keeps every character where GitHub ignores it anyway.
"""

import html
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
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
    r"(?:</?[a-z]{1,10}+>|&(?!num;)[a-z]{2,20}+;|(?u:\s)|[:*_~\[<(\\])*+"
    r"(?:(?:[\w.-]{1,100}+/[\w.-]{1,100}+)?#[\d&]|[\w./-]{0,200}+&(?:#|num;|sol;)|gh-\d"
    r"|(?:https?://|www\.)(?:[^/\s]{1,100}+/){3}(?:issues|pull)/)"
)
# These act on the raw text, also in code: our markers, claude-code-action's trigger, and closing keywords, since a
# squash makes a commit message of a pull request's text. Each match ends where the break goes.
_ANYWHERE = re.compile(
    r"watchclock(?=-(?:work|outbox|key)\b)|<!(?=--\s*+watchclock)|(?<![a-z0-9])@(?=claude)"
    rf"|(?<![a-z0-9])(?:c(?=lose[sd]?{_ISSUE})|f(?=ix(?:e[sd])?{_ISSUE})|r(?=esolve[sd]?{_ISSUE}))",
    _FLAGS,
)
_MENTION = r"(?<![a-z0-9])(?:@|&commat;|&#0*+64(?!\d);?+|&#x0*+40(?![\da-f]);?+)(?![\s\u200b])"
_IN_PROSE = re.compile(
    r"(?P<url>https?://[a-z0-9-]++(?:\.[a-z0-9-]++)++/[\w./~%?=&+:,-]{0,500}+@[\w./~%?=&+:,@-]*+)"
    rf"|(?P<mention>{_MENTION})"
    # An entity for a letter has no use but to hide a word from the other rules.
    r"|(?P<letter>&(?=#0*+(?:6[5-9]|[78]\d|9[07-9]|1[01]\d|12[0-2])(?!\d)|#x0*+(?:[46][1-9a-f]|[57][\da])(?![\da-f])))"
    r"|(?P<image>(?<!!)!++(?=\[))"
    r"|(?P<element><(?=(?:img|image|picture|source|video|audio|svg)\b))"
    r"|(?P<comment><!(?=--))"
    r"|(?P<command>^[ \t]*+/(?=[a-z][\w-]*+(?!/)))",
    _FLAGS,
)
_NO_LINK = re.compile(r"\[[^\[\]`<\\]{0,200}+\](?![(\[])")  # As in vec![1, 2], unless the text defines references.
_UNSEEN = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]|\\(?=[!-/:-@\[-`{-~])")
_IN_A_COMMIT = re.compile(
    rf"{_MENTION}|\[(?=(?:skip[ -](?:ci|actions)|ci[ -]skip|no[ -]ci|actions[ -]skip)\])"
    r"|^[ \t]*+(?=(?:skip-checks|on-behalf-of|[a-z-]{1,30}-by)[ \t]*+:)",
    _FLAGS,
)


@lru_cache(maxsize=256)  # A text is measured at each validation, and then posted.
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


def as_read(text: str) -> str:
    """What a reader of the post would see, for finding a secret that escapes or invisible characters split."""
    # Python refuses to read a number of thousands of digits.
    entities = re.sub(r"&#?\w{1,40};?", lambda match: html.unescape(match[0]), _CONTROL.sub("", text))
    return _UNSEEN.sub("", entities)


def _without_live_parts(text: str) -> str:
    tagged = _IN_PROSE.sub(lambda match: f"{match[0]}{_TAG}{match.start()}{_TAG}", text)
    if tagged == text:
        return text
    tokens = list(_flat(_parser().parse(tagged)))
    code, has_references = _tags(tokens, "fence", "code_block", "code_inline"), "]:" in text
    # GitHub makes no link of an address in HTML, or after a [ that is still open.
    inlines = (token.children or () for token in tokens if token.type == "inline")
    unlinked = _tags(tokens, "html_block", "html_inline") | {
        place
        for parts in inlines
        if any(part.type == "text" and "[" in part.content for part in parts)
        for place in _tags(parts, "text")
    }

    def changed(match: re.Match[str]) -> str:
        kind, start = match.lastgroup, match.start()
        is_link = kind == "url" and start not in unlinked and text[start - 1 : start] in " \t\n(<"
        is_no_image = kind == "image" and not has_references and _NO_LINK.match(text, match.end())
        return match[0] if is_link or is_no_image or start in code else _inactive(match)

    return _IN_PROSE.sub(changed, text)


def _inactive(match: re.Match[str]) -> str:
    """An image becomes a link to it."""
    by_group = {
        "url": match[0].replace("@", "%40"),
        "letter": "&amp;",
        "image": match[0] + _BREAK if match.string[match.start() - 1 : match.start()] == "\\" else "",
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
