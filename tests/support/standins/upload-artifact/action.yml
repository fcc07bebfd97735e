name: upload-artifact stand-in
description: Copies files to a folder where later jobs, later attempts and the test find them.
inputs:
  name: {default: artifact}
  path: {required: true}
  if-no-files-found: {default: warn}
  retention-days: {default: ""}
  compression-level: {default: "6"}
  archive: {default: "true"}
  overwrite: {default: "false"}
  include-hidden-files: {default: "false"}
outputs:
  artifact-id:
    value: ${{ steps.run.outputs.artifact-id }}
runs:
  using: composite
  steps:
    - id: run
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/main.py"
      env:
        ALL_INPUTS: ${{ toJson(inputs) }}
