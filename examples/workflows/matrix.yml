# Shards are pooled into one verdict. Make `gate` the required check.
# For a comment per leg in place of that, give each leg's eval-compare step its own `artifact`.
name: Evals

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

# A push to a pull request cancels its outdated run. Every other run has a group of its own.
concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

permissions: {}

jobs:
  shard:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [billing, returns, safety]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: ./run-evals "$SHARD" > results.json
        continue-on-error: true
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v7
        with:
          name: eval-results-${{ matrix.shard }}
          path: results.json
          if-no-files-found: error

  gate:
    needs: shard
    # Without this, a failed shard skips the gate, and GitHub counts a skipped job as a passed check.
    if: always()
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # With no `results`, it takes this run's artifacts, and of each shard the latest attempt's.
      - uses: org/eval-compare@v1
        with:
          artifact: eval-results-*
