"""The comparison itself. Nothing here reads a file, the network or the clock."""
