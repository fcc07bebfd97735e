"""The people whom a Markdown text mentions, as GitHub reads it."""

import re

from markdown_it import MarkdownIt

# A team, `@org/team`, is left out: an app's mention of one notifies nobody.
MENTION = re.compile(r"(?<![\w`/])@([a-z0-9][a-z0-9-]*+)(?![\w/])", re.IGNORECASE | re.ASCII)
MARKDOWN = MarkdownIt().enable("table")


def mentioned(text):
    """Code, comments and the text of links mention nobody."""
    logins = set()
    for block in MARKDOWN.parse(text) if text and "@" in text else ():
        if block.type == "html_block":
            logins.update(MENTION.findall(re.sub(r"(?s)<!--.*?-->|<(pre|code)\b.*?</\1>", "", block.content)))
        in_link = False
        for piece in block.children or ():
            in_link = piece.type == "link_open" or (in_link and piece.type != "link_close")
            if piece.type == "text" and not in_link:
                logins.update(MENTION.findall(piece.content))
    return logins
