"""Holding the fake's replies against GitHub's OpenAPI description."""

import json
from functools import cache
from pathlib import Path

from openapi_schema_validator import OAS30Validator


@cache
def _description(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def check(answers, path):
    description = _description(path)
    for verb, template, reply in answers:
        responses = description["paths"]["/repos/{owner}/{repo}" + template][verb.lower()][
            "responses"
        ]
        # The description leaves out most refusals.
        if reply.status >= 400 and str(reply.status) not in responses:
            continue
        response = responses[str(reply.status)]
        if "$ref" in response:
            response = description["components"]["responses"][response["$ref"].rpartition("/")[2]]
        if reply.body is not None and reply.status != 422:
            schema = response["content"]["application/json"]["schema"]
            OAS30Validator(schema | {"components": description["components"]}).validate(reply.body)
