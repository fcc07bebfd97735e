name: download-artifact stand-in
description: Copies what the upload-artifact stand-in kept in this run.
inputs:
  name: {default: ""}
  artifact-ids: {default: ""}
  pattern: {default: ""}
  path: {default: ""}
  merge-multiple: {default: "false"}
outputs:
  download-path:
    value: ${{ steps.run.outputs.download-path }}
runs:
  using: composite
  steps:
    - id: run
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/main.py"
      env:
        ALL_INPUTS: ${{ toJson(inputs) }}
