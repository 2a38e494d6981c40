"""From what a user typed to decoded files: references, folders, archives and limits."""
