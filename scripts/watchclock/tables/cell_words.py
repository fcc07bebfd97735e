"""What a cell says about its row: not yet, done, or something that only a person can judge."""

import html
import re
from enum import Enum, auto
from functools import lru_cache

from watchclock.base.times import date_pattern
from watchclock.base.words import plain

_INVISIBLE = re.compile(r"<!--.{0,500}?-->|<br ?/?>|[\u200b-\u200d\u2060\ufe0e\ufe0f\ufeff]", re.IGNORECASE)
_STRUCK = re.compile(r"~~[^~]*~~")
_BLANK = re.compile(r"[-‐–—―−ー─]*|未|なし|無し|ナシ|n/a|none")
_EMPTY_BOX = re.compile(r"\[ ?\]|[☐□⬜◻🔲]|:(?:white_large_square|black_square_button):")
_TICK = re.compile(r"\[x\]|^[xレ]$|[✓✔✅☑☒🗸○◯〇◎⭕👍]|:(?:\w+_check_mark|ballot_box_with_check|\+1):")
_FINISHED = (
    "done|sent|complete|completed|finished|published|posted|delivered|shipped|released|merged|closed|resolved|fixed"
    "|submitted|written|executed|renewed|paid|mailed|emailed|deployed|uploaded|updated|processed|handled|reviewed|checked"
)
_NOT_YET = re.compile(
    rf"""(?:not\ |not\ yet\ |un\ ?|never\ )(?:{_FINISHED}|started|begun|run)(?:\ yet)?
      | (?:to\ be|yet\ to)\ \w+|none\ yet
      | no|n|0|false|never|not\ yet|yet|pending|to\ ?do|tbd|tba|to\ (?:send|post|publish)|draft|open|new|backlog
      | planned|upcoming|queued|due|overdue|outstanding|incomplete|ready\ to\ (?:send|post|publish)
      | 未\w{{0,4}}|まだ(?:です)?|これから|いいえ|下書き?|ドラフト|草稿|新規|予定
      | (?:送信|配信|投稿|公開|実施|対応|着手|作成|執筆|提出)(?:前|待ち|予定)""",
    re.VERBOSE,
)
_DONE_WORD = (
    rf"(?:already |all )?(?:{_FINISHED})|ok|success|successful|succeeded|yes|true"
    r"|(?:(?!予約|下書|準備|着手|依頼|キャンセル|中止|延期|未)[^\W\d]){0,8}(?:済み?|ずみ|完了)(?:です|しました)?"
    r"|すみ|完|了|終了|終わり|おわり|成功|はい"
)
# The word alone, or with a remark: `Done (Bob)`, `Sent to 3 lists`. Not `Complete rewrite`.
_STARTS_DONE = re.compile(
    rf"\W*(?:(?:{_DONE_WORD})(?:$|\d|[^\w -]| [\W\d]| [^a-z]"
    r"| (?:to|on|by|at|in|via|as|for|from|with|and|out|ok|successfully|it|pr|http\w*)\b)"
    r"|(?:y|1|live)\W*$)"
)
_HAS_DONE = re.compile(rf"(?<![^\W\d])(?:{_DONE_WORD})(?![^\W\d])")
_LINK = re.compile(
    r"(?:https?://|www\.)\S+|\]\([^()\s]+\)|#\d+|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b|\b[\w-]{1,80}\.(?:md|html?|pdf|txt)\b"
)
_DAY_WITH_NO_YEAR = re.compile(
    r"(?<![\d.])\d\d?(?:[-/]\d\d?(?!\d)|月\d\d?)|\b\d{4}(?:[-/.]|年)\d"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d|\b\d\d?(?:st|nd|rd|th)?[- ]"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)
_DOUBT = re.compile(
    r"\?|\b(?:except|but|partly|partial\w*|half|almost|nearly|fail\w*|later|won't|ok to)\b|: ?(?:no|false)$"
    r"|一部|途中|失敗|見込"
)
# Beside one of these, a date or a link is a plan or an excuse.
_HEDGE = re.compile(
    r"\b(?:not|un(?:sent|til)|draft|pending|to ?do|tbd|eta|due|will|plan\w*|(?:re)?schedul\w+|postpon\w+|moved|hold"
    r"|wait\w*|block\w*|cancel\w*|skip\w*|progress|wip|review|retry|error|undone|start\w*|defer\w*|delay\w*|paus\w*"
    r"|reject\w*|abandon\w*|drop(?:ped)?|assigned|target\w*|expect\w*|deadline|next|queued|to be|should|maybe"
    r"|tentative\w*|overdue|incomplete|missed|attempted|bounced|revert\w*|reopen\w*|unpublished|needs|depends)\b"
    r"|^(?:by|before|after|from|no|never|open|ready)\b|^[~〜]|着手|開始|期限|目標|却下|頃|以降|\(仮\)|差し?戻|スキップ|不達"
    r"|未|まだ|予定|予約|延期|保留|中止|見送|待|下書|キャンセル|エラー|まで|中(?!\w)|[×✗✘❌]"
)


class CellMeaning(Enum):
    NOT_YET = auto()
    DONE = auto()
    UNCLEAR = auto()


@lru_cache(maxsize=1024)
def bare(text: str) -> str:
    """A header, key or date as it is compared: in any case or width, bold or not."""
    return plain(text).strip("*_` ")


def visible(cell: str) -> str:
    """What a reader takes the cell to say: without comments, or what was struck out."""
    return bare(_STRUCK.sub(" ", _INVISIBLE.sub(" ", html.unescape(cell))))


def is_blank(cell: str) -> bool:
    return _BLANK.fullmatch(visible(cell)) is not None


def is_undone(cell: str) -> bool:
    return meaning_of(cell) is CellMeaning.NOT_YET


@lru_cache(maxsize=1024)
def meaning_of(cell: str) -> CellMeaning:
    """Of a `done` cell. A wrong "not yet" repeats work and a wrong "done" loses it, so any doubt is UNCLEAR."""
    text = visible(cell)[:1000]
    if _BLANK.fullmatch(text):
        return CellMeaning.UNCLEAR if _STRUCK.search(cell) else CellMeaning.NOT_YET
    words = _words(_EMPTY_BOX.sub("", text))
    is_not_yet = _NOT_YET.fullmatch(words) if words else _EMPTY_BOX.search(text)
    if is_not_yet:
        return CellMeaning.UNCLEAR if _TICK.search(text) else CellMeaning.NOT_YET
    is_proof = _LINK.search(text) or date_pattern().search(text) or _DAY_WITH_NO_YEAR.search(text)
    return CellMeaning.DONE if says_done(cell) or (is_proof and not _is_hedged(text)) else CellMeaning.UNCLEAR


def says_done(cell: str) -> bool:
    """With a word or a tick, as against a date or a link."""
    text = visible(cell)[:1000]
    if _EMPTY_BOX.search(text):
        return False
    if _STARTS_DONE.match(text):
        return not _DOUBT.search(_LINK.sub("", text))
    is_dated = date_pattern().search(text) or _DAY_WITH_NO_YEAR.search(text)
    return bool(_TICK.search(text) or (is_dated and _HAS_DONE.search(text))) and not _is_hedged(text)


def _is_hedged(text: str) -> bool:
    rest = _LINK.sub(" ", text)
    return bool(_HEDGE.search(rest) or _DOUBT.search(rest) or _EMPTY_BOX.search(rest))


def _words(text: str) -> str:
    """Without the emoji, brackets and punctuation around them."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r":[a-z_]+:", "", text)))
