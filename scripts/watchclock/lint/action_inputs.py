"""The inputs that each version of Anthropic's actions declares, up to v1.0.200. GitHub only warns of any other."""

import re

_V0_PIN = "28f83620103c48a57093dcc2837eec89e036bb9f"
_V1_PIN = "24dcd50c0568f0fc9e9211213a4fd2d9eb15c4e0"

_FEDERATION = """anthropic_federation_rule_id anthropic_oidc_audience anthropic_organization_id
    anthropic_service_account_id anthropic_workspace_id"""
_EVERYWHERE = "anthropic_api_key claude_code_oauth_token settings use_bedrock use_vertex"
_ACTION = f"""{_EVERYWHERE} additional_permissions allowed_bots assignee_trigger base_branch branch_prefix github_token
    label_trigger trigger_phrase use_commit_signing use_sticky_comment"""
_BASE_ACTION = f"{_EVERYWHERE} prompt prompt_file use_node_cache"
_V0 = """allowed_tools anthropic_model claude_env disallowed_tools fallback_model max_turns mcp_config model
    timeout_minutes"""
_V1 = "claude_args path_to_bun_executable path_to_claude_code_executable"

# By the first v1.0.N that has them, and by the first that no longer does.
_ADDED = {
    3: "track_progress", 5: "bot_id bot_name", 6: "allowed_non_write_users", 15: "plugins plugin_marketplaces",
    16: "show_full_output", 19: "use_foundry", 28: "include_fix_links ssh_signing_key", 29: "branch_name_template",
    37: "exclude_comments_by_actor include_comments_by_actor", 53: "display_report", 71: "classify_inline_comments",
    130: _FEDERATION,
}  # fmt: skip
_REMOVED = {1: "mcp_config", 21: "experimental_allowed_domains"}
_NEWEST = 200

# What takes the place of an input on the other major version.
REPLACEMENTS = {
    "direct_prompt": "prompt",
    "override_prompt": "prompt",
    "prompt_file": "prompt",
    "prompt": "direct_prompt",
    "allowed_tools": "--allowedTools in claude_args",
    "disallowed_tools": "--disallowedTools in claude_args",
    "max_turns": "--max-turns in claude_args",
    "model": "--model in claude_args",
    "anthropic_model": "--model in claude_args",
    "fallback_model": "--fallback-model in claude_args",
    "mcp_config": "--mcp-config in claude_args",
    "custom_instructions": "--append-system-prompt in claude_args",
    "append_system_prompt": "--append-system-prompt in claude_args",
    "system_prompt": "--system-prompt in claude_args",
    "claude_env": "env in settings",
    "timeout_minutes": "the job's timeout-minutes",
    "claude_args": "@v1 of the action",
}


def version_of(uses: str, line: str) -> str | None:
    """`v0`, `v1` or `v1.0.N`. A commit is known by the comment beside it. None where nothing says."""
    ref = uses.partition("@")[2]
    if re.fullmatch(r"[0-9a-f]{7,40}", ref):
        comment = re.search(r"#.*?\b(v\d[\d.]*|beta)", line)
        ref = {_V0_PIN: "v0", _V1_PIN: "v1"}.get(ref) or (comment[1] if comment else "")
    if ref == "beta" or re.fullmatch(r"v0(\.\d+)*", ref):
        return "v0"
    if re.fullmatch(r"v1\.0\.\d{1,6}", ref):
        return ref
    return "v1" if re.fullmatch(r"v1(\.\d+)*|main", ref) else None


def declared_inputs(version: str | None, *, base: bool) -> frozenset[str]:
    if version is None:
        return declared_inputs("v0", base=base) | declared_inputs("v1", base=base)
    if version == "v0" and base:
        names = [_BASE_ACTION, _V0, "append_system_prompt experimental_slash_commands_dir system_prompt"]
    elif version == "v0":
        names = [_ACTION, _V0, "custom_instructions direct_prompt experimental_allowed_domains mode override_prompt"]
    elif base:
        names = [_BASE_ACTION, _V1, _FEDERATION, "plugins plugin_marketplaces show_full_output use_foundry"]
    else:
        patch = _NEWEST if version == "v1" else int(version.rpartition(".")[2])
        names = [_ACTION, _V1, "prompt"]
        names += [added for since, added in _ADDED.items() if since <= patch]
        names += [removed for until, removed in _REMOVED.items() if patch < until]
    return frozenset(" ".join(names).split())
