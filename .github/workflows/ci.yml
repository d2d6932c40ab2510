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

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # apidiff and the upgrade test read earlier commits
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache-dependency-path: "*/go.sum"
      - uses: mamba-org/setup-micromamba@v2
      - run: make check-generated
      - run: make lint
      - run: make unit
      - run: make test
      - if: github.event_name == 'pull_request'
        run: make apidiff BASE="$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}

  mesh:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache-dependency-path: |
            */go.sum
            hack/istiod/go.sum
      - uses: mamba-org/setup-micromamba@v2
      # The tests make a network namespace, which Ubuntu otherwise allows only to root.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-mesh

  # GitHub's own runners have cgroup v2, so this needs one of yours: Debian 12, cgroup v1 and root.
  # Put its label in the repository variable NODE_RUNNER. Code from a fork never runs on it.
  node:
    if: vars.NODE_RUNNER != '' && !github.event.pull_request.head.repo.fork
    runs-on: ${{ vars.NODE_RUNNER }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache-dependency-path: "*/go.sum"
      - uses: mamba-org/setup-micromamba@v2
      - run: make test-node
