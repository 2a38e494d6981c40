# Make `gate` the required check. After an `/evals accept` comment, "Re-run failed jobs" runs only
# the gate, which judges the stored results again and calls no model.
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
  evals:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npx promptfoo eval --no-cache --output results.json
        continue-on-error: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v7
        with:
          name: eval-results
          path: results.json
          if-no-files-found: error

  gate:
    needs: evals
    # Without this, a failed job skips the gate, and GitHub counts a skipped job as a passed check.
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
      # With no `results`, it takes this run's artifact.
      - uses: org/eval-compare@v1
        with:
          artifact: eval-results
