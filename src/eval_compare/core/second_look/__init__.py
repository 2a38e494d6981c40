"""Rechecks and earlier attempts: what they confirm or clear, and what to run next."""
