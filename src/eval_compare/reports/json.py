"""The JSON report: one document for the command, the action, the library and the HTTP endpoint."""

import msgspec

from eval_compare.errors import message_of
from eval_compare.reports import json_schema as schema
from eval_compare.reports.report import ErrorReport, Report


def render(report: Report) -> bytes:
    return _encoded(schema.Success(ok=True, schema_version=1, comparison=report.data()))


def failure(error: ErrorReport) -> bytes:
    message = message_of(error.problem, error.fix, error.to_paste)
    return _encoded(schema.Failure(ok=False, error=schema.Problem(error.code, message)))


def _encoded(document: schema.Success | schema.Failure) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"
