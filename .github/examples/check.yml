# Checks a server in any language. Copy this to .github/workflows, commit a debugspec.toml, and set the repository
# variable DEBUGSPEC_ARCHIVE to the URL of a release archive for x86-64 Linux.
name: debugspec

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4

      # Build your server here.

      - name: Install debugspec
        env:
          ARCHIVE: ${{ vars.DEBUGSPEC_ARCHIVE }}
        run: |
          mkdir "$RUNNER_TEMP/debugspec"
          curl --fail --silent --show-error --location "${ARCHIVE:?set the variable DEBUGSPEC_ARCHIVE}" |
            tar -xz -C "$RUNNER_TEMP/debugspec" --strip-components 1
          echo "$RUNNER_TEMP/debugspec/bin" >>"$GITHUB_PATH"

      - run: debugspec check --json debugspec/run.json --junit debugspec/junit.xml --html debugspec/report.html

      - name: Summarise
        if: ${{ !cancelled() && hashFiles('debugspec/run.json') != '' }}
        run: debugspec report debugspec/run.json --markdown "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: debugspec
          path: debugspec
