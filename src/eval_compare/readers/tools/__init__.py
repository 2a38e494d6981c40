"""One module or one recipe for each eval tool."""
