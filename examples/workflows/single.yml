name: Evals

# No path filter and no `if:` on the job: GitHub counts a skipped job as a passed check.
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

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
      - run: ./run-evals > results.json
        # Eval tools exit non-zero on a known failure. Missing results fail the last step.
        continue-on-error: true
      - uses: actions/upload-artifact@v7
        with:
          name: eval-results
          path: results.json
      - uses: org/eval-compare@v1
        id: compare
        with:
          results: results.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.compare.outputs.html }}
        with:
          name: eval-report
          path: ${{ steps.compare.outputs.html }}
