"""Many runs of one branch, oldest first: where results stepped, and what is down now."""
