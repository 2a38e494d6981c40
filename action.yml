# Written by `make generate`.
name: eval-compare
description: Compare a pull request's LLM evals with the base branch's, comment, and fail on a regression.
branding:
  icon: git-pull-request
  color: purple
inputs:
  results:
    description: This run's result files, folders, globs or zips. Unset, it is the uploaded artifact.
  artifact:
    description: 'The name of the artifact that holds a run''s results. A glob pools several. Default: eval-results.'
  history:
    description: A run of the base branch before the baseline. Repeatable, newest first.
  recheck-command:
    description: A command that runs some cases again, to tell a break from bad luck. It writes to {output}, and
      picks the cases with {select} or {cases}.
  base-checkout:
    description: A folder that holds the base commit, in which the recheck command runs too. With auto, the host
      action and the check command make one.
  base-setup:
    description: A command that prepares the base checkout, such as npm ci.
  fail-on:
    description: 'The mildest verdict that fails, with exit code 2. Default: block.'
  comment:
    description: 'Comment on the pull request. With findings, a pass with nothing to tell posts no new comment.
      Default: true.'
  html:
    description: Write the HTML page here.
  model:
    description: Compare only this model.
  pair-model:
    description: Pair a model of the baseline with its new name. Repeatable.
  repeats:
    description: 'Read a case''s repeated rows in one file as its trials. Default: false.'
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
    description: 'Only some cases were run, so the others do not count as removed. Default: false.'
  show-text:
    description: 'Show inputs, outputs and reasons in reports. Default: true.'
  records:
    description: A JMESPath expression that selects a home-made file's rows.
  field:
    description: Where a home-made row keeps a field, such as passed=solved. Repeatable.
  output-dir:
    description: 'The folder in which run ids are looked up. Default: promptlens_results.'
  recheck:
    description: The results of a recheck that you ran. Repeatable, oldest first.
  base-recheck:
    description: The results of a base recheck that you ran. Repeatable, oldest first.
  max-rechecks:
    description: 'The most rounds of rechecks, and of base rechecks. Default: 4.'
  config:
    description: The settings file. Unset, it is eval-compare.toml, else pyproject.toml.
  markdown:
    description: Write the comment's Markdown here.
  json:
    description: Write the JSON report here.
  baseline:
    description: Result files to use as the baseline, in place of an artifact.
  baseline-branch:
    description: The branch whose runs are baselines. Unset, it is the pull request's base.
  history-runs:
    description: 'How many runs before the baseline to use as the history. Default: 10.'
  on-missing-baseline:
    description: 'What to do with no baseline. auto passes only the pull request that adds the action. Default:
      auto.'
  on-main:
    description: 'What a run of the base branch does while results are below their earlier level. Default: report.'
  upload-page:
    description: 'Upload the HTML page as an artifact, and link it from the comment. Default: true.'
  comment-key:
    description: There is one comment per key. Unset, it is the artifact's name.
  status-context:
    description: Also set a commit status of this name on the pull request's head.
  github-token:
    description: The token for GitHub's API. Unset, it is the job's own.
    default: ${{ github.token }}
outputs:
  verdict:
    description: block, review, pass or not-compared.
  regressed:
    description: How many cases regressed.
  fixed:
    description: How many cases failed in the baseline and now pass.
  baseline-sha:
    description: The commit whose results are the baseline.
  comment-url:
    description: The comment's address.
  json:
    description: The JSON report's path, relative to the workspace.
  markdown:
    description: The comment's path, relative to the workspace.
  html:
    description: The HTML page's path, relative to the workspace.
runs:
  using: docker
  image: Dockerfile
