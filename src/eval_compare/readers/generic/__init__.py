"""Home-made files: find the rows, and give each field its role."""
