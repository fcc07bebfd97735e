# The inputs, defaults and outputs are exactly those that anthropics/claude-code-action v1.0.200 declares.
name: claude-code-action stand-in
description: Drives the real Claude CLI as the action does, faults included.
inputs:
  trigger_phrase: {default: "@claude"}
  assignee_trigger: {}
  label_trigger: {default: "claude"}
  base_branch: {}
  branch_prefix: {default: "claude/"}
  branch_name_template: {default: ""}
  allowed_bots: {default: ""}
  allowed_non_write_users: {default: ""}
  include_comments_by_actor: {default: ""}
  exclude_comments_by_actor: {default: ""}
  prompt: {default: ""}
  settings: {default: ""}
  anthropic_api_key: {}
  claude_code_oauth_token: {}
  anthropic_federation_rule_id: {}
  anthropic_organization_id: {}
  anthropic_service_account_id: {}
  anthropic_workspace_id: {}
  anthropic_oidc_audience: {}
  github_token: {}
  use_bedrock: {default: "false"}
  use_vertex: {default: "false"}
  use_foundry: {default: "false"}
  claude_args: {default: ""}
  additional_permissions: {default: ""}
  use_sticky_comment: {default: "false"}
  classify_inline_comments: {default: "true"}
  use_commit_signing: {default: "false"}
  ssh_signing_key: {default: ""}
  bot_id: {default: "41898282"}
  bot_name: {default: "claude[bot]"}
  track_progress: {default: "false"}
  include_fix_links: {default: "true"}
  path_to_claude_code_executable: {default: ""}
  path_to_bun_executable: {default: ""}
  display_report: {default: "false"}
  show_full_output: {default: "false"}
  plugins: {default: ""}
  plugin_marketplaces: {default: ""}
outputs:
  conclusion:
    value: ${{ steps.run.outputs.conclusion }}
  execution_file:
    value: ${{ steps.run.outputs.execution_file }}
  branch_name:
    value: ${{ steps.run.outputs.branch_name }}
  github_token:
    value: ${{ steps.run.outputs.github_token }}
  structured_output:
    value: ${{ steps.run.outputs.structured_output }}
  session_id:
    value: ${{ steps.run.outputs.session_id }}
runs:
  using: composite
  steps:
    - id: run
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/main.py"
      env:
        ALL_INPUTS: ${{ toJson(inputs) }}
        DEFAULT_WORKFLOW_TOKEN: ${{ github.token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic_api_key || env.ANTHROPIC_API_KEY }}
        CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude_code_oauth_token || env.CLAUDE_CODE_OAUTH_TOKEN }}
