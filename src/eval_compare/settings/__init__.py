"""Every option, defined once."""

from eval_compare.settings.fields import Place
from eval_compare.settings.layers import FILE_NAMES, SettingsFile, closest, find_file, layer
from eval_compare.settings.options import Settings, as_flags, common_first, is_common, options_in
from eval_compare.settings.policy import (
    DEFAULT_FILE,
    PLACEHOLDER_REASON,
    Accept,
    MetricRule,
    Policy,
    Severity,
    direction_lines,
    table_prefix,
)

__all__ = [
    "DEFAULT_FILE",
    "FILE_NAMES",
    "PLACEHOLDER_REASON",
    "Accept",
    "MetricRule",
    "Place",
    "Policy",
    "Settings",
    "SettingsFile",
    "Severity",
    "as_flags",
    "closest",
    "common_first",
    "direction_lines",
    "find_file",
    "is_common",
    "layer",
    "options_in",
    "table_prefix",
]
