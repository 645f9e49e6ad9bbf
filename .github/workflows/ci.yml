name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_TERM_COLOR: always

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install the toolchain in rust-toolchain.toml
        run: rustup toolchain install

      - name: Put micromamba on PATH, for lavapipe and selene
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - uses: Swatinem/rust-cache@v2

      - name: Cache the driver and the Luau tools
        uses: actions/cache@v4
        with:
          path: .tools
          key: tools-ubuntu-24.04-${{ hashFiles('rust-toolchain.toml', 'xtask/src/**', 'xtask/luau-check/**') }}

      - run: .ci/run
