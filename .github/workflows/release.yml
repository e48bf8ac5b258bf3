# A tag such as v0.1.0 becomes a draft release, with an archive for each platform on which that archive passes.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, required: true }
          - { os: ubuntu-24.04-arm, required: false }
          - { os: macos-latest, required: false }
    runs-on: ${{ matrix.os }}
    continue-on-error: ${{ !matrix.required }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - run: scripts/release
      - name: Use the archive
        run: |
          tar -xzf target/dist/*.tar.gz -C "$RUNNER_TEMP" --strip-components 1
          cd "$RUNNER_TEMP"
          test "$(bin/debugspec --version)" = "debugspec ${GITHUB_REF_NAME#v}"
          bin/debugspec check --server runner
          bin/debugspec check --server runner-dap
      - name: Use it with the oldest C library
        if: runner.os == 'Linux'
        run: docker run --rm --volume "$RUNNER_TEMP/bin:/opt/bin" almalinux:8 /opt/bin/debugspec check --server runner
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
