"""From a suite to a verdict. `judge.py` has the steps in order."""
