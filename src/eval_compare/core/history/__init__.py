"""Many runs of one branch, oldest first: where results stepped, and what is down now.

- Cases step when one stays low, or several go low in one run, beyond what their other runs and the
  suite's flakiness explain.
- For a mean, each case is measured from its own median, so adding or removing a hard case is no
  step. The runs are cut as the verdict cuts its history. A cut is a step if the level jumps there
  by clearly more than a steady slope explains. A small step may name no case, or show as a slide.
- Where one model or metric has a step, the others are tested at that run, with a lower bar.
- A slide is a present level that is clearly below an earlier one, which no step explains.
- One run that is far off is named. It is no step, and makes no case flaky.
"""
