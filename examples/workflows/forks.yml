# Goes beside the Evals workflow, on the default branch. It posts the comment that a fork's
# read-only token cannot. The Evals job stays the required check. Repeat its inputs here.
name: Evals comment

on: # zizmor: ignore[dangerous-triggers] It checks out nothing, and reads the artifact only as data.
  workflow_run:
    workflows: [Evals]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.conclusion != 'cancelled'
      && github.event.workflow_run.conclusion != 'action_required'
      && github.event.workflow_run.head_repository.id != github.event.repository.id
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: org/eval-compare@v1
        with:
          artifact: eval-results
