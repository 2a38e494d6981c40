"""Text out. A report shows a comparison and never decides anything."""
