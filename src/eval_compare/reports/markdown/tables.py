"""The tables of means, tags and flags."""

from collections.abc import Sequence

from eval_compare.reports.markdown import gfm
from eval_compare.reports.report import MeanRow, Report


def means(report: Report, rows: Sequence[MeanRow], most: int, *, intervals: bool = False) -> str:
    compared = any(row.before for row in rows)
    values = "Baseline → now" if compared else "This run"
    header = ("Model", "Metric", values, "Change", "95% interval")
    cells = [_mean_cells(report, row, intervals) for row in rows[:most]]
    return gfm.blocks([gfm.table(header, cells), gfm.left_out(len(rows) - most)])


def _mean_cells(report: Report, row: MeanRow, with_interval: bool) -> tuple[str, ...]:
    model = gfm.code(row.model) if report.several_models else ""
    metric = gfm.code(row.metric) if row.is_users_name else row.metric
    values = f"{row.before} → {row.after}" if row.before else row.after
    change = f"**{row.change}**" if row.direction else row.change
    return model, metric, values, change, row.interval if with_interval else ""


def tags(report: Report, most: int) -> str:
    moved = [(name, tag) for name, tag in report.tags.items() if tag.regressed or tag.improved]
    if not moved or not most:
        return ""
    rows = []
    for name, tag in moved[:most]:
        rows.append((gfm.code(name), f"{tag.pairs:,}", f"{tag.regressed:,}", f"{tag.improved:,}"))
    header = ("Tag", "Results" if report.several_models else "Cases", "Regressed", "Improved")
    return gfm.blocks([gfm.table(header, rows), gfm.left_out(len(moved) - most)])


def flags(report: Report, most: int) -> str:
    if not most or not any(flag.delta for flag in report.flags.values()):
        return ""
    ordered = sorted(report.flags.items(), key=lambda item: -item[1].delta)
    rows = []
    for name, flag in ordered[:most]:
        counts = f"{flag.baseline:,} → {flag.candidate:,}"
        rows.append((gfm.code(name), counts, f"{flag.delta:+,}"))
    header = ("Flag", "Baseline → now", "Change")
    return gfm.blocks([gfm.table(header, rows), gfm.left_out(len(ordered) - most)])
