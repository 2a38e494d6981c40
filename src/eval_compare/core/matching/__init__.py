"""Which rows are one case: ids, models, prompts, trials and rechecks."""
