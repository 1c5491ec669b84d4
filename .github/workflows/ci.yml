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
      # For the emulated chips of the real boards.
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: cargo xtask test --full

  miri:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      matrix:
        paths: [desktop, thumb-1, thumb-2]
    steps:
      - uses: actions/checkout@v5
      - run: cargo xtask miri --paths ${{ matrix.paths }}
