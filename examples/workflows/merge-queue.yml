# A required check must also run on merge_group, or the queue waits for it for ever.
name: Evals

on:
  push:
    branches: [main]
  pull_request:
  merge_group:
  workflow_dispatch:

# A push to a pull request cancels its outdated run. Every other run has a group of its own.
concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

permissions:
  actions: read
  contents: read
  pull-requests: write

jobs:
  evals:
    runs-on: ubuntu-latest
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
      - uses: org/eval-compare@v1
        with:
          results: results.json
