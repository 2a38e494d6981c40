"""GitHub: its API, and the runner's variables and files."""
