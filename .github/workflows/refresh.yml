# Proposes new pins every week. Merging them builds and tests the images that changed.
name: refresh

on:
  schedule: [{cron: "43 2 * * 4"}]
  workflow_dispatch:

permissions: {}

concurrency: {group: refresh}

jobs:
  lock:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions: {actions: write, contents: write, pull-requests: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with: {python-version: "3.12"}
      - run: ./invoke lock --upgrade >"$RUNNER_TEMP/moves.txt"
      - run: ./invoke render
      - env:
          GH_TOKEN: ${{ github.token }}
        run: scripts/propose-lock "$RUNNER_TEMP/moves.txt"
