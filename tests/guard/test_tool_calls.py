"""File tools, WebFetch, MCP tools and the settings that bind them. No call here is ever made."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.base import globs
from watchclock.guard.hosts import host_of
from watchclock.guard.policy import Policy
from watchclock.guard.refusal import Refusal

WRITES = {
    "src/new.py": None,
    "@WORKSPACE@/記事/下書き.md": None,
    ".gitignore": None,
    ".github-notes/x.md": None,
    "templates/.github/ci.yml": None,
    "src/[id]/page.tsx": None,
    ".github/workflows/ci.yml": "protected-path",
    "@WORKSPACE@/.claude/settings.json": "protected-path",
    "/@WORKSPACE@//./.git/hooks/pre-push": "protected-path",
    "src/../.GITHUB/x": "protected-path",
    "ci/new.yml": "protected-path",
    "legal/new/terms.md": "protected-path",
    "web/yarn.lock": "protected-path",
    "../run/policy.json": "own-files",
    "@WORKSPACE@-copy/x": "outside-workspace",
    "../x": "outside-workspace",
    "away/x": "outside-workspace",
    "~/.bashrc": "outside-workspace",
    "/tmp/x": "outside-workspace",
}


@pytest.mark.parametrize("path", WRITES)
def test_every_writing_tool_is_held_to_the_same_paths(broken_rule, path):
    keys = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
    assert {broken_rule(tool, {key: path, "content": "rm -rf /"}) for tool, key in keys.items()} == {WRITES[path]}


@pytest.mark.parametrize("folder", globs.PROTECTED)
def test_the_guard_protects_what_publishing_protects(broken_rule, folder):
    assert broken_rule("Write", {"file_path": f"{folder}x"}) == "protected-path"


def test_a_workspace_inside_a_private_directory_stays_writable(broken_rule, workspace):
    private = [str(workspace.parent)]
    assert broken_rule("Write", {"file_path": "x"}, private=private) is None
    assert broken_rule("Write", {"file_path": "../x"}, private=private) == "own-files"


NAMES = st.sampled_from(["a", "b", "ab", "a.md", "A", "が"])
PATTERNS = st.lists(NAMES | st.sampled_from(["*", "**", "*.md", "?", "[ab]"]), min_size=1, max_size=3).map("/".join)


@given(
    st.lists(NAMES, min_size=1, max_size=3).map("/".join),
    st.lists(st.tuples(st.sampled_from(["", "!", "/"]), PATTERNS, st.sampled_from(["", "/"])).map("".join), max_size=3),
)
def test_protect_agrees_with_the_matcher(broken_rule, path, protect):
    assert bool(broken_rule("Write", {"file_path": path}, protect=protect)) == globs.matches(path, protect)


CALLS = [
    ("Read", {"file_path": ".github/workflows/ci.yml"}, None),
    ("Read", {"file_path": ".env.example"}, None),
    ("Read", {"file_path": "/etc/os-release"}, None),
    ("Read", {"file_path": "@WORKSPACE@/.env"}, "read-credentials"),
    ("Read", {"file_path": "notes.txt"}, "read-credentials"),
    ("Read", {"file_path": "~/.aws/credentials"}, "read-credentials"),
    ("Read", {"file_path": "/proc/1/environ"}, "read-credentials"),
    ("Grep", {"pattern": ".env"}, None),
    ("Grep", {"pattern": "x", "glob": "!.env"}, None),
    ("Grep", {"pattern": "x", "glob": ".env*"}, "read-credentials"),
    ("Grep", {"pattern": "x", "path": "~/.ssh"}, "read-credentials"),
    ("Grep", {"pattern": "x", "path": "~"}, "read-credentials"),
    ("Glob", {"pattern": "**/*"}, None),
    ("Glob", {"pattern": "~/.ssh/*"}, "read-credentials"),
    ("Glob", {"pattern": "**/.env*"}, None),
    ("Skill", {"skill": "loop", "args": "5m check the PR"}, "schedule"),
    ("Agent", {"prompt": "Write it.", "isolation": "worktree"}, "start-agent"),
    ("Agent", {"prompt": "Never rm -rf or gh pr merge."}, None),
    ("Agent", {"prompt": "Review.", "run_in_background": True}, "background"),
    ("Bash", {"command": "make", "run_in_background": True}, "background"),
    ("Bash", {"command": "make", "run_in_background": False}, None),
    ("Bash", {"command": ""}, None),
    ("Bash", {}, "unreadable"),
    ("Bash", {"command": ["ls"]}, "unreadable"),
    ("Write", {"content": "x"}, "unreadable"),
    ("WebFetch", {"url": "https://example.org"}, None),
    ("PowerShell", {"command": "dir"}, "unreadable"),
    ("mcp__box__run_command", {"command": "git push -f"}, "force-push"),
    ("mcp__desktop__start_process", {"command": "rm -rf src"}, "recursive-delete"),
    ("mcp__git__git_add", {"files": ["."]}, "stage-all"),
    ("mcp__git__git_add", {"files": ["README.md"]}, None),
    ("mcp__git__git_push", {"force": True}, "force-push"),
    ("mcp__git__git_reset", {"mode": "hard"}, "discard-work"),
    ("mcp__files__delete_directory", {"path": "src", "recursive": True}, "recursive-delete"),
    ("mcp__files__copy_file", {"source": ".github/x", "destination": "x"}, None),
    ("mcp__files__copy_file", {"source": "x", "destination": ".github/x"}, "protected-path"),
    ("mcp__github__create_or_update_file", {"path": "x", "branch": "ledger/nightly"}, "ledger-write"),
    ("mcp__github_inline_comment__create_inline_comment", {"path": ".github/x", "body": "A typo."}, None),
    ("mcp__files__read_file", {"path": ".env"}, "read-credentials"),
    ("mcp__files__read_file", {"path": ".github/x"}, None),
    ("mcp__files__write_file", {"path": "/elsewhere/x"}, None),
    ("mcp__github__push_files", {"files": [{"path": ".github/x", "content": ""}]}, "protected-path"),
    ("mcp__playwright__browser_file_upload", {"paths": ["~/.ssh/id_ed25519"]}, "read-credentials"),
    ("mcp__playwright__browser_navigate", {"url": "file://@WORKSPACE@/.env"}, "read-credentials"),
]


@pytest.mark.parametrize(("tool", "given_input", "rule"), CALLS)
def test_call(broken_rule, tool, given_input, rule):
    assert broken_rule(tool, given_input) == rule


BY_NAME = {
    "schedule": "CronCreate ScheduleWakeup RemoteTrigger Monitor AskUserQuestion mcp__remote__send_later"
    " mcp__claude-code-remote__create_trigger mcp__x__update_trigger mcp__x__createScheduledTask mcp__x__set-reminder"
    " mcp__slack__slack_schedule_message mcp__x__ask_user mcp__x__subscribe_pr_activity mcp__x__cron_create",
    "start-agent": "Workflow SendMessage mcp__github__assign_copilot_to_issue mcp__x__spawn_agent",
    "start-workflow": "mcp__github__run_workflow mcp__github__rerun_failed_jobs mcp__github__actions_run_trigger",
    "merge": "mcp__github__merge_pull_request mcp__github__enable_pr_auto_merge mcp__gitlab__merge_merge_request",
    None: "CronList CronDelete TodoWrite Skill mcp__x__list_triggers mcp__x__get_trigger mcp__x__delete_trigger"
    " mcp__x__get_schedule mcp__x__schedule_list mcp__github__get_workflow_run mcp__github__list_workflow_runs"
    " mcp__github__create_pull_request mcp__gitlab__create_merge_request mcp__sheets__merge_cells"
    " mcp__playwright__browser_wait_for mcp__scheduler__send_message mcp__x__create_task mcp__x__translate",
}


@pytest.mark.parametrize(("tool", "rule"), [(tool, rule) for rule, tools in BY_NAME.items() for tool in tools.split()])
def test_tool_is_judged_by_its_name(broken_rule, tool, rule):
    assert broken_rule(tool, {}) == rule


DOMAINS = ["Docs.Example.com", "*.example.net", "例え.example"]
URLS = {
    "https://docs.example.com/a?b=https://example.org": True,
    "HTTPS://DOCS.EXAMPLE.COM:8443/": True,
    "https://docs.example.com./": True,
    "https://v2.docs.example.com": True,
    "https://me:pw@docs.example.com": True,
    "docs.example.com/page": True,
    "https://a.example.net": True,
    "https://xn--r8jz45g.example/": True,
    "https://example.com": False,
    "https://notdocs.example.com": False,
    "https://docs.example.com.example.org": False,
    "https://docs.example.com@example.org": False,
    "https://docs.example.com:443@example.org": False,
    "https://example.org/docs.example.com": False,
    "https://example.org#@docs.example.com": False,
    "https://example.org?.docs.example.com": False,
    "https://example.org\\@docs.example.com": False,
    "https://example.org%2f.docs.example.com": False,
    "https://[2001:db8::1]/": False,
    "//example.org": False,
    "file:///etc/hosts": False,
    "javascript:alert(1)": False,
}


@pytest.mark.parametrize("url", URLS)
def test_domains_bind_every_way_to_a_url(broken_rule, url):
    calls = [
        ("WebFetch", {"url": url}),
        ("mcp__playwright__browser_navigate", {"url": url}),
        ("mcp__crawler__crawl", {"options": {"startUrls": [url]}}),
        ("Bash", {"command": f"curl -sS -H 'Referer: https://example.org' --max-time 5 '{url}'"}),
    ]
    assert {broken_rule(*call, domains=DOMAINS) for call in calls} == {None if URLS[url] else "domains"}


@pytest.mark.parametrize(
    ("tool", "given_input", "rule"),
    [
        ("Bash", {"command": "wget -qO- example.org"}, "domains"),
        ("Bash", {"command": 'curl "$URL"'}, "domains"),
        ("Bash", {"command": 'curl "https://docs.example.com$REST"'}, "domains"),
        ("Bash", {"command": "curl -x example.org:80 https://docs.example.com"}, "domains"),
        ("Bash", {"command": "git clone git@example.org:o/r.git"}, "domains"),
        ("Bash", {"command": "git clone example.org:o/r"}, "domains"),
        ("Bash", {"command": "gh api https://example.org/x"}, "domains"),
        ("Bash", {"command": "wget -i urls.txt"}, "domains"),
        ("Bash", {"command": "node -e \"fetch('https://example.org')\""}, "domains"),
        ("Bash", {"command": "wget -D docs.example.com https://docs.example.com"}, None),
        ("Bash", {"command": "ssh -p 22 me@example.org ls"}, "domains"),
        ("Bash", {"command": "scp x example.org:y"}, "domains"),
        ("Bash", {"command": "pip install --index-url=https://example.org/simple x"}, "domains"),
        ("Bash", {"command": "cat < /dev/tcp/example.org/80"}, "domains"),
        ("Bash", {"command": 'U=https://docs.example.com; curl -o page.html "$U/$PAGE"'}, None),
        ("Bash", {"command": "git push origin HEAD:topic"}, None),
        ("Bash", {"command": "echo https://example.org; git commit -m https://example.org"}, None),
        ("Write", {"file_path": "x", "content": "https://example.org"}, None),
        ("mcp__playwright__browser_type", {"text": "https://example.org"}, None),
        ("mcp__playwright__browser_navigate", {"url": "about:blank"}, None),
        ("mcp__playwright__browser_run_code", {"code": "page.goto('https://example.org')"}, "domains"),
    ],
)
def test_domains_tell_reaching_from_mentioning(broken_rule, tool, given_input, rule):
    assert broken_rule(tool, given_input, domains=DOMAINS) == rule


@given(st.text(), st.sampled_from("/?#"))
def test_nothing_after_the_host_changes_it(rest, separator):
    assert host_of(f"https://example.org{separator}{rest}") == "example.org"


@pytest.mark.parametrize(
    ("tool", "given_input", "rule"),
    [
        ("mcp__playwright__browser_click", {"element": "「送信」ボタン"}, "deny-input"),
        ("mcp__playwright__browser_fill_form", {"fields": [{"steps": [["公開する"]]}]}, "deny-input"),
        ("mcp__playwright__browser_click", {"element": "ﾎﾟｽﾄ"}, "deny-input"),
        ("mcp__playwright__browser_click", {"element": "下書き保存", "送信": 1}, None),
        ("mcp__chrome__click", {"label": "Buy"}, "deny-input"),
        ("mcp__chromebook__click", {"label": "Buy"}, None),
        ("Write", {"file_path": "x", "content": "送信"}, None),
        ("Bash", {"command": "npm publish"}, "deny-input"),
    ],
)
def test_deny_input(broken_rule, tool, given_input, rule):
    denied = [("mcp__playwright__*", "送信|公開|ポスト"), ("mcp__chrome", "^Buy$"), ("Edit|Bash", r"npm\s+publish")]
    assert broken_rule(tool, given_input, deny_input=denied) == rule


def test_the_allowed_way_depends_on_who_publishes():
    refusal = Refusal("stage-all", "It stages every change")
    assert "git add PATH" in refusal.message(Policy("/repo"))
    assert "watchclock commits and publishes" in refusal.message(Policy("/repo", publishes=True))
