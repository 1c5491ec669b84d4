name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      # The minimum version. The check `release rust-version` compares it with the manifests'.
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # The test command installs these itself only as root.
      - name: Install QEMU and the disassembler
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends qemu-system-arm binutils-arm-none-eabi
      - run: cargo xtask test --full

  miri:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: nightly
      # Tests leak the memory of worlds on purpose, and a panic in user code may leak values.
      MIRIFLAGS: -Zmiri-ignore-leaks
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component miri,rust-src
      # The other modules take too many steps, or test neither the store nor queries.
      - name: Run the tests of the store and queries
        run: >-
          cargo miri test --locked --package ecs-nostd --test rules --
          --skip=json:: --skip=snapshots::
          chunk_wide:: commands:: entities:: layout:: prefabs:: queries:: resources:: schemas::
          systems:: user_code:: values:: write_groups::
