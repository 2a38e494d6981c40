"""Many runs of one branch, oldest first: where results stepped or drifted, and what is down."""
