"""From statuses and statistics to findings, reasons and the verdict."""
