name: CI

on:
  push:
    branches: [main]
    tags: ["v[0-9]*"]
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
          fetch-depth: 0 # the tests of upgrades and of the released guides read earlier commits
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
      - run: make test-slow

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

  addons:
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
            hack/*/go.sum
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-addons
      - run: make test-browser CHROMIUM=google-chrome # which GitHub's runners have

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

  release:
    if: github.ref_type == 'tag'
    needs: [check, mesh, addons]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
      REGISTRY: ghcr.io/${{ github.repository }}
    # The shell is named because only then does a failure inside a pipe fail the step.
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false # what is published is built from the source alone
      - uses: mamba-org/setup-micromamba@v2
      # This comes first, so that nothing is published unless everything builds.
      - run: make release
      - run: docker login "${REGISTRY%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - run: make --silent push | tee dist/images.txt
      - name: Publish the release
        run: |
          { echo "Built with $(go env GOVERSION). The images:"; echo; sed 's/^/    /' dist/images.txt; } >dist/notes.md
          if [[ $VERSION == *-* ]]; then prerelease=true; else prerelease=false; fi
          gh release create "$VERSION" dist/release/* --verify-tag --notes-file dist/notes.md --prerelease="$prerelease"
        env:
          GH_TOKEN: ${{ github.token }}
