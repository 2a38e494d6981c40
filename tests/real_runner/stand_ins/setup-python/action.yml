name: Stand-in for actions/setup-python
description: Gives the path of the Python in the runner's tool cache, and changes no variable.
inputs:
  python-version:
    description: Not used. The tool cache holds one Python.
  update-environment:
    description: Must be false.
    default: "true"
outputs:
  python-path:
    description: The interpreter.
    value: ${{ steps.find.outputs.path }}
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      env:
        UPDATE_ENVIRONMENT: ${{ inputs.update-environment }}
      run: |
        test "$UPDATE_ENVIRONMENT" = false
        echo "path=$RUNNER_TOOL_CACHE/Python/bin/python" >> "$GITHUB_OUTPUT"
