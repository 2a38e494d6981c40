name: Evals

# No path filter and no `if:` on the job: GitHub counts a skipped job as a passed check.
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 4 1 * *" # Artifacts expire, and a quiet main would lose its baseline.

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
      # Cached answers would hide both the noise and a change in the model.
      - run: npx promptfoo eval --no-cache --output results.json
        # Eval tools exit non-zero on a known failure. Missing results fail the last step.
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
