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
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install the toolchain in rust-toolchain.toml
        run: rustup toolchain install

      - name: Put micromamba on PATH, for lavapipe, the validation layer and the linters
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      # The runner's image has the browser.
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - uses: Swatinem/rust-cache@v2

      - name: Cache the driver, the Luau tools and the npm packages
        uses: actions/cache@v4
        with:
          path: .tools
          key: tools-ubuntu-24.04-${{ hashFiles('rust-toolchain.toml', 'xtask/src/**', 'xtask/luau-check/**', 'xtask/node/package-lock.json') }}

      - run: .ci/run

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install the toolchain in rust-toolchain.toml
        run: rustup toolchain install

      - name: Put micromamba on PATH, for lavapipe
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - uses: Swatinem/rust-cache@v2

      - run: cargo xtask check-install

  native:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          # With no GPU, the adapter is WARP, Direct3D 12's software one.
          - { name: windows, runner: windows-2025, backend: dx12 }
          - { name: macos, runner: macos-15, backend: metal }
    env:
      CARGO_INCREMENTAL: 0
      WGPU_BACKEND: ${{ matrix.backend }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install the toolchain in rust-toolchain.toml
        run: rustup toolchain install

      - uses: Swatinem/rust-cache@v2

      - name: Run the tests of the parsers, the shader compiler and the assets
        run: cargo xtask test --no-fail-fast --test schema --test observe --test wgsl --test assets

      - name: Run the tour and the scripts' tests
        if: ${{ !cancelled() }}
        run: |
          target/debug/compute info
          rm -rf target/tour && mkdir target/tour
          target/debug/compute new target/tour/scale
          target/debug/compute run crates/compute-cli/examples/tour.luau --assets target/tour
          target/debug/compute test fixtures/scripts

      - name: Run the tests of the GPU core
        if: ${{ !cancelled() }}
        run: cargo xtask test --no-fail-fast --test gpu
