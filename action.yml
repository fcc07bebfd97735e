name: watchclock
description: Runs a scheduled Claude Code job once for each slot, and is green only if the work was delivered.
branding:
  icon: clock
  color: orange

inputs:
  job:
    description: A job's name, or the path of its file.
  prompt:
    description: A job written inline, in place of `job`. It may have front matter.
  name:
    description: The job's name in the ledger, in place of its own. Give one to each leg of a matrix that shares a job file.
  step:
    description: Names an inline job. Do not set it.
    default: ${{ github.action }} ${{ toJSON(matrix) }}
  force:
    description: Run even if the work is done. Leases, budgets and the kill switch still apply.
    default: "false"
  doctor:
    description: Run `watchclock doctor` in place of the job, with this run's token and secrets.
    default: "false"
  preview:
    description: Do the work and show it in the summary, but send nothing.
    default: "false"
  paused:
    description: The kill switch. Pass a repository variable.
  ledger:
    description: A git remote, `local` or `none`. The default is `origin`.
  ledger_token:
    description: A token for the ledger alone.
  github_token:
    description: The token for the agent, the ledger and publishing. Without it, the agent uses the Claude App, and watchclock uses the job's token.
  agent_token:
    description: A token for the agent's own `gh`, such as a read-only one. In the sandbox it has no other.
  claude_args:
    description: More flags for Claude Code, merged with the job's.
  settings:
    description: More Claude Code settings, as JSON or a file's path.
  allowed_bots:
    description: Bots that may start the run. The actor of a schedule or a dispatch always may.

  # The rest go to claude-code-action as they are.
  anthropic_api_key:
    description: An Anthropic API key.
  claude_code_oauth_token:
    description: A Claude subscription's token, in place of an API key.
  anthropic_federation_rule_id:
    description: "Workload identity federation: the rule."
  anthropic_organization_id:
    description: "Workload identity federation: the organisation."
  anthropic_service_account_id:
    description: "Workload identity federation: the service account."
  anthropic_workspace_id:
    description: "Workload identity federation: the workspace."
  anthropic_oidc_audience:
    description: "Workload identity federation: the token's audience."
  use_bedrock:
    description: Reach Claude through Amazon Bedrock.
    default: "false"
  use_vertex:
    description: Reach Claude through Google Vertex AI.
    default: "false"
  use_foundry:
    description: Reach Claude through Microsoft Foundry.
    default: "false"
  allowed_non_write_users:
    description: People without write access who may start the run.
  additional_permissions:
    description: More permissions for the Claude App's token.
  plugins:
    description: Claude Code plugins to install, one a line.
  plugin_marketplaces:
    description: Plugin marketplaces to add, one a line.
  bot_id:
    description: The user id for the agent's own commits.
    default: "41898282"
  bot_name:
    description: The user name for the agent's own commits.
    default: "claude[bot]"
  use_commit_signing:
    description: Let the agent commit through GitHub's API, signed.
    default: "false"
  ssh_signing_key:
    description: An SSH key that signs published commits, and the agent's own.
  base_branch:
    description: The base of a branch that claude-code-action makes.
  branch_prefix:
    description: The prefix of such a branch.
    default: "claude/"
  branch_name_template:
    description: The name of such a branch.
  trigger_phrase:
    description: The phrase that claude-code-action looks for in comments.
    default: "@claude"
  assignee_trigger:
    description: The assignee that claude-code-action looks for.
  label_trigger:
    description: The label that claude-code-action looks for.
    default: "claude"
  include_comments_by_actor:
    description: Whose comments claude-code-action shows the agent.
  exclude_comments_by_actor:
    description: Whose comments it leaves out.
  use_sticky_comment:
    description: Keep claude-code-action's replies in one comment.
    default: "false"
  classify_inline_comments:
    description: Let claude-code-action sort inline comments before it posts them.
    default: "true"
  track_progress:
    description: Let claude-code-action keep a progress comment.
    default: "false"
  include_fix_links:
    description: Let claude-code-action add fix links to reviews.
    default: "true"
  display_report:
    description: Put Claude's own report in the step summary.
    default: "false"
  show_full_output:
    description: Print all of Claude's output in the log, secrets that it saw included.
    default: "false"
  path_to_claude_code_executable:
    description: The path of your own Claude Code.
  path_to_bun_executable:
    description: The path of your own Bun.

outputs:
  decision:
    description: "`run` or `skip`."
    value: ${{ steps.gate.outputs.decision }}
  reason:
    description: "Why a tick was skipped: `done`, `running`, `idle`, `waiting`, `paused`, `gave-up` or `late`."
    value: ${{ steps.gate.outputs.reason }}
  slot:
    description: The tick's slot.
    value: ${{ steps.gate.outputs.slot }}
  outcome:
    description: "`delivered`, `empty`, `unverified`, `stopped`, `waiting` or `failed`."
    value: ${{ steps.settle.outputs.outcome || steps.gate.outputs.outcome }}
  cause:
    description: Why the run did not deliver.
    value: ${{ steps.settle.outputs.cause || steps.gate.outputs.cause }}
  cost_usd:
    description: The run's cost, or its reservation where none was reported.
    value: ${{ steps.settle.outputs.cost_usd || steps.gate.outputs.cost_usd }}
  conclusion:
    description: claude-code-action's own result. Trust `outcome` instead.
    value: ${{ steps.claude.outputs.conclusion }}
  execution_file:
    description: The path of Claude's log.
    value: ${{ steps.claude.outputs.execution_file }}
  session_id:
    description: Claude Code's session.
    value: ${{ steps.claude.outputs.session_id }}
  structured_output:
    description: The JSON that `--json-schema` asked for.
    value: ${{ steps.claude.outputs.structured_output }}
  branch_name:
    description: A branch that claude-code-action made.
    value: ${{ steps.claude.outputs.branch_name }}
  github_token:
    description: The token that claude-code-action used.
    value: ${{ steps.claude.outputs.github_token }}

runs:
  using: composite
  steps:
    - name: Gate
      id: gate
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/scripts/gate.py" --alert --here
      env:
        GITHUB_TOKEN: ${{ inputs.github_token || github.token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_SIGNING_KEY: ${{ inputs.ssh_signing_key }}
        WATCHCLOCK_SIGNER: ${{ inputs.bot_name }} <${{ inputs.bot_id }}+${{ inputs.bot_name }}@users.noreply.github.com>
        WATCHCLOCK_AGENT_TOKEN: ${{ inputs.agent_token }}
        WATCHCLOCK_JOB_FILE: ${{ inputs.job }}
        WATCHCLOCK_PROMPT: ${{ inputs.prompt }}
        WATCHCLOCK_NAME: ${{ inputs.name }}
        WATCHCLOCK_FORCE: ${{ inputs.force }}
        WATCHCLOCK_PREVIEW: ${{ inputs.preview }}
        WATCHCLOCK_DOCTOR: ${{ inputs.doctor }}
        WATCHCLOCK_FILLED_INPUTS: >-
          claude_code_oauth_token=${{ inputs.claude_code_oauth_token != '' }}
          anthropic_api_key=${{ inputs.anthropic_api_key != '' }}
          github_token=${{ inputs.github_token != '' }}
          ledger_token=${{ inputs.ledger_token != '' }}
          ssh_signing_key=${{ inputs.ssh_signing_key != '' }}
        WATCHCLOCK_PAUSED: ${{ inputs.paused || env.WATCHCLOCK_PAUSED }}
        WATCHCLOCK_LEDGER: ${{ inputs.ledger }}
        WATCHCLOCK_CLAUDE_ARGS: ${{ inputs.claude_args }}
        WATCHCLOCK_SETTINGS: ${{ inputs.settings }}
        WATCHCLOCK_ALLOWED_BOTS: ${{ inputs.allowed_bots }}
        # The gate skips what claude-code-action would refuse.
        WATCHCLOCK_NON_WRITE_USERS: ${{ inputs.github_token != '' && inputs.allowed_non_write_users || '' }}
        WATCHCLOCK_TRACK_PROGRESS: ${{ inputs.track_progress || 'false' }}
        WATCHCLOCK_STEP: ${{ inputs.step }}

    # Whether this step is green decides nothing: settle does, from the evidence.
    - name: Claude
      id: claude
      if: steps.gate.outputs.decision == 'run' && steps.gate.outputs.claude_args != ''
      continue-on-error: true
      uses: anthropics/claude-code-action@24dcd50c0568f0fc9e9211213a4fd2d9eb15c4e0 # v1.0.200
      with:
        prompt: ${{ steps.gate.outputs.prompt }}
        claude_args: ${{ steps.gate.outputs.claude_args }}
        allowed_bots: ${{ steps.gate.outputs.allowed_bots }}
        github_token: ${{ inputs.github_token }}
        anthropic_api_key: ${{ inputs.anthropic_api_key }}
        claude_code_oauth_token: ${{ inputs.claude_code_oauth_token }}
        anthropic_federation_rule_id: ${{ inputs.anthropic_federation_rule_id }}
        anthropic_organization_id: ${{ inputs.anthropic_organization_id }}
        anthropic_service_account_id: ${{ inputs.anthropic_service_account_id }}
        anthropic_workspace_id: ${{ inputs.anthropic_workspace_id }}
        anthropic_oidc_audience: ${{ inputs.anthropic_oidc_audience }}
        use_bedrock: ${{ inputs.use_bedrock }}
        use_vertex: ${{ inputs.use_vertex }}
        use_foundry: ${{ inputs.use_foundry }}
        allowed_non_write_users: ${{ inputs.allowed_non_write_users }}
        additional_permissions: ${{ inputs.additional_permissions }}
        plugins: ${{ inputs.plugins }}
        plugin_marketplaces: ${{ inputs.plugin_marketplaces }}
        bot_id: ${{ inputs.bot_id }}
        bot_name: ${{ inputs.bot_name }}
        use_commit_signing: ${{ inputs.use_commit_signing }}
        ssh_signing_key: ${{ inputs.ssh_signing_key }}
        base_branch: ${{ inputs.base_branch }}
        branch_prefix: ${{ inputs.branch_prefix }}
        branch_name_template: ${{ inputs.branch_name_template }}
        trigger_phrase: ${{ inputs.trigger_phrase }}
        assignee_trigger: ${{ inputs.assignee_trigger }}
        label_trigger: ${{ inputs.label_trigger }}
        include_comments_by_actor: ${{ inputs.include_comments_by_actor }}
        exclude_comments_by_actor: ${{ inputs.exclude_comments_by_actor }}
        use_sticky_comment: ${{ inputs.use_sticky_comment }}
        classify_inline_comments: ${{ inputs.classify_inline_comments }}
        track_progress: ${{ inputs.track_progress }}
        include_fix_links: ${{ inputs.include_fix_links }}
        display_report: ${{ inputs.display_report }}
        show_full_output: ${{ inputs.show_full_output }}
        path_to_claude_code_executable: ${{ inputs.path_to_claude_code_executable }}
        path_to_bun_executable: ${{ inputs.path_to_bun_executable }}

    - name: Command
      id: command
      if: steps.gate.outputs.decision == 'run' && steps.gate.outputs.claude_args == ''
      continue-on-error: true
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/scripts/run.py" --gated
      env:
        GITHUB_TOKEN: ${{ inputs.github_token || github.token }}
        WATCHCLOCK_NAME: ${{ steps.gate.outputs.name }}

    - name: Settle
      id: settle
      if: always() && steps.gate.outputs.decision == 'run'
      shell: bash
      # -E, because PYTHONPATH may name the workspace, where the agent has written.
      run: python3 -E "$GITHUB_ACTION_PATH/scripts/settle.py" --alert
      env:
        GITHUB_TOKEN: ${{ inputs.github_token || github.token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_SIGNING_KEY: ${{ inputs.ssh_signing_key }}
        WATCHCLOCK_SIGNER: ${{ inputs.bot_name }} <${{ inputs.bot_id }}+${{ inputs.bot_name }}@users.noreply.github.com>
        WATCHCLOCK_NAME: ${{ steps.gate.outputs.name }}
        WATCHCLOCK_STATUS: ${{ steps.gate.outputs.claude_args != '' && steps.claude.outcome || steps.command.outcome }}
        WATCHCLOCK_EXECUTION_FILE: ${{ steps.claude.outputs.execution_file }}
        # Settle keeps these out of what it publishes, and names the one that Claude refused.
        ANTHROPIC_API_KEY: ${{ inputs.anthropic_api_key || env.ANTHROPIC_API_KEY }}
        CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude_code_oauth_token || env.CLAUDE_CODE_OAUTH_TOKEN }}
        CLAUDE_CODE_USE_BEDROCK: ${{ inputs.use_bedrock == 'true' && '1' || '' }}
        CLAUDE_CODE_USE_VERTEX: ${{ inputs.use_vertex == 'true' && '1' || '' }}
        CLAUDE_CODE_USE_FOUNDRY: ${{ inputs.use_foundry == 'true' && '1' || '' }}
        ANTHROPIC_FEDERATION_RULE_ID: ${{ inputs.anthropic_federation_rule_id }}
        WATCHCLOCK_APP_TOKEN: ${{ steps.claude.outputs.github_token }}
        WATCHCLOCK_AGENT_TOKEN: ${{ inputs.agent_token }}
