# Builds the tests of a Rust project once, and runs them on three machines. Copy this to .github/workflows.
name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: taiki-e/install-action@nextest
      - run: cargo nextest archive --archive-file tests.tar.zst
      - uses: actions/upload-artifact@v4
        with:
          name: tests
          path: tests.tar.zst

  run:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: taiki-e/install-action@nextest
      - uses: actions/download-artifact@v4
        with:
          name: tests
      - run: >-
          cargo nextest run --no-fail-fast --archive-file tests.tar.zst --workspace-remap .
          --partition hash:${{ matrix.shard }}/${{ strategy.job-total }}
