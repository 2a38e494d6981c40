# Written by `make generate`.
name: eval-compare on the runner
description: eval-compare with no container, so that it can run suspect cases again with the job's eval tool.
inputs:
  results:
    description: 'This run''s results: files, folders, globs or zips, one per line.'
  artifact:
    description: 'The artifact''s name on the base branch. A glob pools a run''s shards. Default: eval-results.'
  baseline:
    description: A path to use in place of an artifact.
  baseline-branch:
    description: The branch whose runs are baselines. Unset, it is the pull request's base.
  history-runs:
    description: 'How many earlier runs of the base branch to learn noise from. Default: 10.'
  on-missing-baseline:
    description: 'What to do with no baseline. auto passes only the pull request that adds the action to the running
      workflow. Default: auto.'
  on-main:
    description: 'What a run of the base branch does when results are below their earlier level: only report it,
      fail the job, or keep an issue open. Default: report.'
  upload-page:
    description: 'Upload the HTML page as an artifact, and link it from the comment. Default: true.'
  comment:
    description: 'Post or update the pull request comment. With findings, a pass with nothing to tell only updates
      a comment that is already there. Default: true.'
  comment-key:
    description: There is one comment per key. Unset, it is the artifact's name.
  status-context:
    description: Also set a commit status of this name on the pull request's head.
  github-token:
    description: The token for GitHub's API. Unset, it is the job's own.
    default: ${{ github.token }}
  model:
    description: Compare only this model.
  pair-model:
    description: Pair a model of the baseline with its new name. Repeatable.
  repeats:
    description: 'Rows of one case in one file are trials, though nothing marks them. Default: false.'
  pass-threshold:
    description: Where the results have no pass flag, a score of X or better passes.
  max-regression:
    description: Block when a model's mean on any score falls by more than X. 0 means any drop.
  max-case-regression:
    description: Block when one case falls by more than X on any score. 0 means any drop.
  fail-under:
    description: Block when a model's mean score (or, with no score, its pass rate) is under X.
  max-lost:
    description: Block when more of the baseline's scored cases than this are removed or unscored. Unset, it is
      the larger of 3 and 5%, but at most a quarter.
  max-cost-increase:
    description: Block when cost rises by more than P percent.
  max-latency-increase:
    description: Block when latency rises by more than P percent.
  alpha:
    description: 'How often the noise gate may block an unchanged system. 0 turns it off. Default: 0.05.'
  partial:
    description: 'The candidate ran only some of the cases. Those that it lacks are not run, and not lost. Default:
      false.'
  show-text:
    description: 'Show inputs, outputs and reasons in reports. Default: true.'
  fail-on:
    description: 'Which verdicts exit with 2. Default: block.'
  records:
    description: A JMESPath expression that selects a home-made file's rows.
  field:
    description: Where a home-made row keeps a field, such as passed=solved. Repeatable.
  output-dir:
    description: 'Where run ids, and latest, are looked up. Default: promptlens_results.'
  history:
    description: An earlier run of the base branch. Repeatable, newest first.
  recheck:
    description: Further results of the candidate, for some or all cases. Repeatable, oldest first.
  base-recheck:
    description: Results of the base commit, made now, for some or all cases. Repeatable, oldest first.
  recheck-command:
    description: A command that runs the suspects again. It may use {output}, {cases} and {select}.
  max-rechecks:
    description: 'How many rounds of the recheck command each side may have. Default: 4.'
  base-checkout:
    description: A folder that holds the base commit, in which the recheck command runs too. With auto, the host
      action and check make one when it is needed.
  base-setup:
    description: A command to run once in the base checkout first, such as npm ci.
  config:
    description: The settings file. Unset, it is eval-compare.toml, else pyproject.toml.
  markdown:
    description: Write the comment's Markdown here.
  json:
    description: Write the JSON report here.
  html:
    description: Write the HTML page here.
outputs:
  verdict:
    description: block, review, pass or not-compared.
    value: ${{ steps.compare.outputs.verdict }}
  regressed:
    description: How many cases regressed.
    value: ${{ steps.compare.outputs.regressed }}
  fixed:
    description: How many cases failed in the baseline and now pass.
    value: ${{ steps.compare.outputs.fixed }}
  baseline-sha:
    description: The commit whose results are the baseline.
    value: ${{ steps.compare.outputs.baseline-sha }}
  comment-url:
    description: The comment's address.
    value: ${{ steps.compare.outputs.comment-url }}
  json:
    description: The JSON report's path, relative to the workspace.
    value: ${{ steps.compare.outputs.json }}
  markdown:
    description: The comment's path, relative to the workspace.
    value: ${{ steps.compare.outputs.markdown }}
  html:
    description: The HTML page's path, relative to the workspace.
    value: ${{ steps.compare.outputs.html }}
runs:
  using: composite
  steps:
  - name: Find a Python, and leave the job's as it is
    id: python
    uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c
    with:
      python-version: '3.13'
      update-environment: false
  - name: Compare
    id: compare
    shell: bash
    env:
      EVAL_COMPARE_PYTHON: ${{ steps.python.outputs.python-path }}
      EVAL_COMPARE_INPUTS: ${{ toJSON(inputs) }}
    run: |
      export EVAL_COMPARE_JOB_LIBRARIES="$LD_LIBRARY_PATH"
      export LD_LIBRARY_PATH="${EVAL_COMPARE_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
      exec "$EVAL_COMPARE_PYTHON" -I -S -u -X utf8 "$GITHUB_ACTION_PATH/run.py"
  - name: Upload the page
    if: ${{ !cancelled() && steps.compare.outputs.page-to-upload != '' }}
    continue-on-error: true
    uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f
    with:
      path: ${{ steps.compare.outputs.page-to-upload }}
      archive: false
