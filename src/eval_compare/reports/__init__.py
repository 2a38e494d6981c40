"""The reports. Each shows a comparison, and none decides anything."""
