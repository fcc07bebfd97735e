name: checkout stand-in
description: Fetches one commit, or more when asked, from the fake GitHub.
inputs:
  repository: {default: "${{ github.repository }}"}
  ref: {default: ""}
  token: {default: "${{ github.token }}"}
  path: {default: "."}
  fetch-depth: {default: "1"}
  filter: {default: ""}
  lfs: {default: "false"}
  submodules: {default: "false"}
  sparse-checkout: {default: ""}
  persist-credentials: {default: "true"}
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        REPOSITORY: ${{ inputs.repository }}
        REF: ${{ inputs.ref }}
        TOKEN: ${{ inputs.token }}
        FOLDER: ${{ inputs.path }}
        DEPTH: ${{ inputs.fetch-depth }}
        FILTER: ${{ inputs.filter }}
        LFS: ${{ inputs.lfs }}
        SUBMODULES: ${{ inputs.submodules }}
        SPARSE: ${{ inputs.sparse-checkout }}
        PERSIST: ${{ inputs.persist-credentials }}
