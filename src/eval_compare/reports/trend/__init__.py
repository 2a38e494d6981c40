"""What people read of a trend: on the console, on a page, and in the issue about a branch."""
