"""Finds the last run among a log's entries, and the line in it that reports a failure."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import zip_longest

from watchclock.checks.attribution import LONGEST_JOB
from watchclock.checks.log_entries import LogEntry

_SAME_RUN = timedelta(minutes=1)  # Entries closer than this are one run, unless their words say otherwise.
_BEFORE_THE_END = timedelta(minutes=10)  # The same, in a run that closes with a word like "finished".

_START = r"\b(?:start(?:s|ed|ing)?|begin(?:s|ning)?|launch(?:ed|ing))\b|開始|起動"
_STARTS = re.compile(_START, re.ASCII)
_ONLY_STARTS = re.compile(rf"(?:{_START}|\b(?:info|run|job|new|attempt)\b|実行|処理|[\W_])+")
_ENDS = re.compile(
    r"\b(?:finish(?:ed)?|end(?:ed)?|done|completed?|exit(?:ed|ing)?|(?:status|result|rc) ?[=:])(?![a-z])|完了|終了",
    re.ASCII,
)
_SUCCEEDS = re.compile(r"\b(?:ok|success\w*|succeeded)\b|成功|正常", re.ASCII)

_LEVELS = (
    r"(?a:(?<!\b0 )(?<!\b[Nn]o )\b(?:ERROR|FATAL|CRITICAL|SEVERE|FAIL|FAILED|FAILURE)\b(?!(?: count)?[=:] ?0\b))"
    r"|^Traceback \(most"
    r"""|(?ai:\b(?:status|result|outcome|level|severity)["*]* ?[=:][ "*❌]*"""
    r"""(?:error|fatal|critical|fail(?:ed|ure)?)\b)"""
)
_NONE = r"(?! ?(?:0|none|null|nil|false|なし|無し)(?![a-z\d]))"
# These count only at the start of a message, since an agent's account of its work may mention any of them.
_CLAUDE = (
    r"API Error\b(?! [a-z])|Invalid API key|Not logged in|Failed to authenticate"
    r"|OAuth token (?:has )?(?:expired|revoked)"
    r"|Credit balance is too low|You['’](?:ve|re) (?:hit your|reached your|out of)|You have reached your"
    r"|(?:Claude (?:AI )?usage|Usage|5-hour|Weekly|Session|Opus(?: weekly)?|Context) limit reached"
    r"|Reached max turns|Login expired|Repeated 529|Claude Code is unable to respond|Your credit balance"
    r"|Execution error|Prompt is too long"
    r"|Request timed out|Unknown (?:slash command|skill|command):|Unable to connect to API|Request rejected \(\d"
    r"|There['’]s an issue with the selected model|(?:Your|This) organization (?:has been disabled|does not have)"
    r"|Your account does not have access|Exceeded USD budget"
)
_PROGRAMS = (
    rf"(?:[Ee]rror|[Ff]atal(?: error)?|panic|[\w.]{{1,80}}(?:Error|Exception)|エラー) ?[:：]{_NONE}|npm (?:ERR!|error)"
    r"|curl: \(\d+\)|make(?:\[\d+\])?: \*\*\*|##\[error\]|::error|(?:Killed|Terminated|Aborted|強制終了)(?:: \d+)?$"
    r"|! \[(?:remote )?rejected\]|gh: .*\(HTTP [45]\d\d\)|Bus error|timeout: sending signal"
    r"|rsync error:|E: (?:Unable|Could not|Failed)|Exception in thread|Out of memory: Kill|Uncaught \w*Error"
    r"|Segmentation fault|Illegal instruction|Abort trap|Host key verification failed|CONFLICT \(|KeyboardInterrupt$"
    r"|Permission denied(?! [a-z])|\[(?:Error|エラー)\]|【エラー】"
    r"|(?:結果|状態|ステータス)\** ?[:：][ *]*(?:失敗|エラー|NG)"
)
# A script's own words. A warning or a retry may use them too.
_PLAIN_WORDS = (
    r"(?!.*(?i:retry|再試行|リトライ))(?:[Ff]ailed to "
    r"|(?![Nn]o(?:ne|thing)? )(?:[A-Za-z]+ ){0,2}[Ff]ailed(?: with |\.?$)"
    rf"|(?:[A-Za-z]+ )?[Ff]ailed:{_NONE}|[Ff]inished with errors|[^\W\d]{{0,12}}失敗(?:$|[:：]{_NONE}))"
)
_SHELL = (
    r": (?:command not found|not found$|No such file or directory|Permission denied|Operation not permitted"
    r"|No space left on device|Read-only file system|Argument list too long|unbound variable|syntax error"
    r"|bad interpreter|cannot execute|Connection (?:refused|timed out)|Could not resolve host|Cannot allocate memory"
    r"|Is a directory|Disk quota exceeded|Input/output error|Network is unreachable|Resource temporarily unavailable"
    r"|コマンドが見つかりません|そのようなファイルやディレクトリはありません|許可がありません)"
    r"|line \d+: +\d+ (?:Killed|Terminated|Segmentation fault)|\(core dumped\)|Please run /login"
    r"|API Error: (?:\d{3}|Connection|Request)|\bzsh:(?:\d+:)? (?:killed|terminated|no such file|permission denied)"
    r"""|^(?=.*"type": ?"result").*"is_error": ?true|"subtype": ?"error_|\[(?:error|fatal)\]"""
    r"|(?i:\b(?:exit(?:ed)?(?: with)?(?:[ _]?(?:exit )?(?:code|status))?|rc|return[ _]?code)\"? ?[=: ] ?"
    r"[1-9]\d{0,2}\b(?![-/:.]\d))"
    r"|終了コード ?[=:：]? ?[1-9]|異常終了(?!なし|は)|失敗しました|エラーが発生しました"
)
_PREFIX = r"^[ \t>*-]*+(?:\[?[A-Z]{4,7}\]?:? +|\[[\w.-]{1,40}\] +|[\w./-]{1,80}(?:\[\d+\])?: ){0,2}"
_DEFAULT_FAILURE = re.compile(
    rf"{_LEVELS}|{_PREFIX}(?:{_CLAUDE}|{_PROGRAMS})|^(?![ \t>*-]|.*(?i:warn)){_PREFIX}{_PLAIN_WORDS}|{_SHELL}"
)
_FAILING_CELL = re.compile(r"(?:^|[,|\t])[ ❌]*(?:[Ff]ail(?:ed|ure)?|[Ee]rror|失敗|エラー) *(?:$|[,|\t])")


def last_run(newest_first: Iterable[LogEntry]) -> list[LogEntry]:
    """The entries of the last run, newest first. Logs do not mark their runs alike, so words and gaps both count."""
    entries: list[LogEntry] = []
    for entry in newest_first:
        entries.append(entry)
        if entry.stands_alone or abs(entries[0].at - entry.at) > LONGEST_JOB:
            break
    if not entries:
        return []
    opening = _opening(entries)
    count = 1
    while count < len(entries) and entries[count - 1].shape != opening:
        if not _continues(entries[count], entries[count - 1], entries[0], has_opening=opening is not None):
            break
        count += 1
    run = entries[:count]
    # With `job >> log; echo "$(date) finished" >> log`, what a run printed stands above its dated line.
    closes = _ENDS.search(run[0].shape) and run[-1].shape != opening and "\n" not in run[0].text
    if closes and count < len(entries) and entries[count].shape == run[0].shape:
        run += filter(None, [entries[count].output_below()])
    return run


def _opening(entries: Sequence[LogEntry]) -> str | None:
    """How a run's first entry reads. A step may say "start" too, but a run's start follows the longest silence."""
    gaps = {}
    for entry, before in zip_longest(entries, entries[1:]):
        if _STARTS.search(entry.shape) and abs(entries[0].at - entry.at) <= LONGEST_JOB:
            gap = entry.at - before.at if before else timedelta.max
            if gap >= _SAME_RUN or _ONLY_STARTS.fullmatch(entry.shape) or (before and before.shape == entries[0].shape):
                gaps[gap] = entry.shape
    return gaps[max(gaps)] if gaps else None


def _continues(earlier: LogEntry, later: LogEntry, last: LogEntry, *, has_opening: bool) -> bool:
    gap = abs(later.at - earlier.at)
    closes, closed = _ENDS.search(last.shape), _ENDS.search(earlier.shape)
    if earlier.stands_alone or abs(last.at - earlier.at) > LONGEST_JOB:
        return False
    if earlier.shape == last.shape:
        return gap < _SAME_RUN and (has_opening or not closes)
    if gap < _SAME_RUN:
        return True
    if has_opening:
        return bool(closes or not closed)
    return bool(closes and not closed and not _SUCCEEDS.search(last.shape)) and gap <= _BEFORE_THE_END


def failing_line(run: Sequence[LogEntry], pattern: str | None) -> str | None:
    """The first line that reports a failure, by the user's pattern or else by the usual words."""
    if pattern:
        for text in (entry.text for entry in reversed(run)):
            if found := re.search(pattern, text, re.MULTILINE):
                return text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
        return None
    for entry in reversed(run):
        lines = entry.text.split("\n")
        if _DEFAULT_FAILURE.search(entry.message) or _FAILING_CELL.search(entry.message):
            return lines[0]
        if line := next((each for each in lines if _DEFAULT_FAILURE.search(each.rstrip())), None):
            return line
    return None
