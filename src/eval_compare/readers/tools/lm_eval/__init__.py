"""lm-evaluation-harness: a samples file for each task, and a results file of totals."""
