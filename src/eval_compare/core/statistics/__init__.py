"""Numbers in, numbers out. docs/noise.md explains the model.

Values are arrays of cases by runs. Higher is better, and NaN is a result that is missing. Base runs
are newest first.
"""
