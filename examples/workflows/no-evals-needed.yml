# A pull request that changes only documents runs no evals. The job still runs, so the required
# check is green, and its summary says that nothing was evaluated.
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
          fetch-depth: 2 # The pull request's merge commit, and its parents.
          persist-credentials: false
      # List what cannot change the results. Any other file, or a failure of git, runs the evals.
      - id: scope
        if: github.event_name == 'pull_request'
        run: |
          if git diff --quiet HEAD^1 HEAD -- . ':(exclude)docs/' ':(exclude)README.md'; then
            echo "skip=true" >> "$GITHUB_OUTPUT"
            echo "Evals did not run: this pull request changes only documents." >> "$GITHUB_STEP_SUMMARY"
          fi
      - uses: actions/setup-node@v6
        if: steps.scope.outputs.skip != 'true'
        with:
          node-version: 24
      - run: npx promptfoo eval --no-cache --output results.json
        if: steps.scope.outputs.skip != 'true'
        continue-on-error: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: steps.scope.outputs.skip != 'true'
        with:
          name: eval-results
          path: results.json
      - uses: org/eval-compare@v1
        if: steps.scope.outputs.skip != 'true'
        with:
          results: results.json
