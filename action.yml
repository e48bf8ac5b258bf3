name: debugspec
description: Checks whether real clients will work with a CDP or DAP server, and writes the result to the job's summary

inputs:
  arguments:
    description: More arguments for `debugspec check`, as a shell would read them. With none, debugspec.toml names the server
    default: ""
  archive:
    description: The URL or path of a release archive, with its .sha256 beside it. By default, that of this action's own release
    default: ""
  reports:
    description: The folder for run.json, junit.xml and report.html
    default: debugspec

runs:
  using: composite
  steps:
    - name: Install debugspec
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
    - name: Check the server
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        REPORTS: ${{ inputs.reports }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" check'
