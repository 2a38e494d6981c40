"""The comparison over HTTP, for release tooling that is not on GitHub."""

import os
import secrets
import socket
import threading
from pathlib import Path
from typing import Annotated, Any

import msgspec
import uvicorn
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException

from eval_compare import __version__, readers
from eval_compare.api import Report, library
from eval_compare.core.matching.match import Rules, Runs
from eval_compare.core.model.runs import Run
from eval_compare.errors import EvalCompareError, quote, quote_some
from eval_compare.reports import json as json_report
from eval_compare.reports import json_schema
from eval_compare.reports.build import build_error
from eval_compare.reports.context import Context
from eval_compare.settings import Settings

_STATUSES = {"unauthorized": 401, "not-found": 404}
_AT_ONCE = 4
"""Comparisons in memory at one time. Further requests wait."""
_IDS = "Run ids under the server's folder, with commas between."
_HISTORY = "A run before the baseline. Repeatable, newest first."
_USAGE = "Use GET /compare?baseline=A&candidate=B."


def create_app(settings: Settings, context: Context, key: str) -> FastAPI:
    root = Path(settings.output_dir)
    app = FastAPI(title="eval-compare", version=__version__, docs_url=None, redoc_url=None)
    turns = threading.Semaphore(_AT_ONCE)
    (success, failure), schemas = msgspec.json.schema_components(
        [json_schema.Success, json_schema.Failure], ref_template="#/components/schemas/{name}"
    )

    def answer(description: str, schema: dict[str, Any] = failure) -> dict[str, Any]:
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    def authorise(
        given: Annotated[
            HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))
        ],
    ) -> None:
        if not given or not secrets.compare_digest(given.credentials.encode(), key.encode()):
            raise EvalCompareError(
                "unauthorized", "The key is missing or wrong.", "Send Authorization: Bearer KEY."
            )

    @app.get(
        "/compare",
        dependencies=[Depends(authorise)],
        response_class=Response,
        responses={
            200: answer("The report, whatever the verdict.", success),
            401: answer("The key is missing or wrong."),
            404: answer("There is no such run."),
            422: answer("The runs cannot be compared."),
        },
    )
    def compare(
        request: Request,
        baseline: Annotated[str, Query(description=_IDS)],
        candidate: Annotated[str, Query(description=_IDS)],
        history: Annotated[list[str], Query(description=_HISTORY, default_factory=list)],
    ) -> Response:
        """Pool each side, and compare the two."""
        _refuse_other_parameters(request)
        baseline_files = _resolve(baseline, root)
        candidate_files = _resolve(candidate, root)
        history_files = [_resolve(ids, root) for ids in history]
        _refuse_shared_runs(root, baseline_files, candidate_files)
        with turns:
            old = _load(baseline_files, settings)
            new = _load(candidate_files, settings)
            earlier = [_load(files, settings).without_text() for files in history_files]
            runs = Runs(candidate=new, baseline=old, history=earlier)
            comparison = library.compare_runs(runs, Rules(settings, library.today()))
            report = Report(comparison, context, settings.fail_on)
            return Response(report.json(), media_type="application/json")

    def refuse(_: Request, error: Exception) -> Response:
        status = 422
        headers = {}
        if isinstance(error, HTTPException):
            status = error.status_code
            headers = dict(error.headers or {})
            error = EvalCompareError("usage", f"{error.detail}.", _USAGE)
        elif isinstance(error, EvalCompareError):
            status = _STATUSES.get(error.code, status)
            if error.code == "unauthorized":
                headers = {"WWW-Authenticate": "Bearer"}
        else:
            error = EvalCompareError("usage", "Both baseline and candidate are required.", _IDS)
        return Response(
            json_report.failure(build_error(error, context)), status, headers, "application/json"
        )

    for kind in (EvalCompareError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    app.openapi()["components"].setdefault("schemas", {}).update(schemas)
    return app


def _refuse_other_parameters(request: Request) -> None:
    """A limit such as fail-under that was ignored would look as if it had been met."""
    given = request.query_params
    if unknown := sorted(given.keys() - {"baseline", "candidate", "history"}):
        problem = f"The server has no parameter {quote_some(unknown)}."
        fix = f"{_USAGE} Gates come from the server's flags and settings file."
        raise EvalCompareError("usage", problem, fix)
    for side in ("baseline", "candidate"):
        if len(given.getlist(side)) > 1:
            raise EvalCompareError("usage", f"The parameter {side} is given twice.", _IDS)


def _resolve(ids: str, root: Path) -> list[readers.Found]:
    return [readers.resolve_run_id(run_id.strip(), root) for run_id in ids.split(",")]


def _load(files: list[readers.Found], settings: Settings) -> Run:
    return readers.load_run(", ".join(found.name for found in files), files, settings)


def _refuse_shared_runs(
    root: Path, baseline: list[readers.Found], candidate: list[readers.Found]
) -> None:
    """By the files themselves, since `latest` is another name for a run."""

    def files(run: readers.Found) -> set[str]:
        return {os.path.realpath(root / source.name) for source in run.sources}

    used = set[str]().union(*map(files, baseline))
    if shared := next((run for run in candidate if files(run) & used), None):
        raise EvalCompareError(
            "duplicate-case",
            f"The run {quote(shared.name)} is on both sides.",
            "Compare two different runs.",
        )


def serve(settings: Settings, context: Context, key: str, host: str, port: int) -> None:
    if not key.strip():
        raise EvalCompareError(
            "usage",
            "The server does not start without a key.",
            "Set EVAL_COMPARE_API_KEY to a long random string.",
        )
    if not os.path.isdir(settings.output_dir):
        raise EvalCompareError(
            "not-found",
            f"{quote(settings.output_dir)} is not a folder.",
            "Name the runs' folder with --output-dir.",
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise EvalCompareError(
            "usage",
            f"Cannot listen on {quote(host)}, port {port}: {error.strerror}.",
            "Choose another --port.",
        ) from None
    print(f"Serving on http://{host}:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(
        uvicorn.Config(create_app(settings, context, key.strip()), log_level="warning")
    ).run([listener])
