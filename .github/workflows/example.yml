name: example

# This repository checks its own examples, with the actions as they are in the same commit.
on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions: {}

jobs:
  container:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # the comment
      statuses: write # the required check
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] actionlint does not know `$/`
        with:
          working-directory: examples/tracker
          setup: pip install -r requirements.txt
          status-context: driftgate/tracker

  host:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu, macos, windows]
    runs-on: ${{ matrix.os }}-latest
    timeout-minutes: 15
    permissions:
      contents: read
      statuses: write # one for each system
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: ./host # zizmor: ignore[self-repository]
        with:
          working-directory: examples/notes
          setup: npm install
          comment: false
          status-context: driftgate/notes-${{ matrix.os }}
