"""Numbers in, numbers out. docs/noise.md explains the model.

Values are signed so that higher is better, and None where a run has none. A list of runs is
newest first. A record is one case's values over such a list.
"""
