"""The values that the steps take and return: runs in, a comparison out."""
