name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # The real nodes need root on Debian 12, and the right to make namespaces.
    container:
      image: python:3.11-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          # The compatibility tests take the earlier release from the history.
          fetch-depth: 0
          persist-credentials: false
      - name: Let root read the runner's checkout
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
        env:
          # There is no reference folder here, so the tests on OpenKruise's own CRDs are skipped.
          KUBECTL_KRUISE_REQUIRE: history
