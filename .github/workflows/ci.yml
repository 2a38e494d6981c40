name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: make test
      - run: make conformance

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: docker build --tag eval-compare .
      - run: |
          python3 -m scripts.smoke_test docker run --rm --network host \
            --volume '{folder}:{folder}' --workdir '{workspace}' '{variables}' eval-compare

  host:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: gate
        uses: ./host # zizmor: ignore[self-repository]
        with:
          baseline: examples/runs/main.jsonl
          results: examples/runs/pr.jsonl
          recheck-command: cp examples/runs/pr.jsonl {output}
          comment: false
          comment-key: ${{ matrix.os }}
          fail-on: never
      - shell: bash
        run: test "$VERDICT" = block
        env:
          VERDICT: ${{ steps.gate.outputs.verdict }}
