name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # The drivers' known bugs are those of Debian 12, and the compiler's messages those of this version.
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: scripts/test

  # What scripts/test leaves to other scripts, to stay quick.
  integration:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        script: [drivers --debian, valgrind, installs]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: scripts/${{ matrix.script }}

  # The oldest supported Rust, and the other systems.
  targets:
    runs-on: ubuntu-latest
    container:
      image: rust:1.95-bookworm
      # For the user namespace that qemu is registered in.
      options: --privileged
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        job: [check, i686, aarch64, windows]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/targets ${{ matrix.job }}
