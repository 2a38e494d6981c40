"""The GitHub Action."""

from eval_compare.action.main import run_action

__all__ = ["run_action"]
