"""Writes the files that derive from the code. A test fails when one of them is out of date."""

import contextlib
import json
import re
from pathlib import Path

import msgspec
import yaml

from eval_compare import compare
from eval_compare.action.delivery import OUTPUTS
from eval_compare.reports import json_schema
from eval_compare.reports.markdown.gfm import table
from eval_compare.settings import Place, Settings, options_in

ROOT = Path(__file__).parent.parent
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def _default(option):
    value = option.default
    is_plain = isinstance(value, bool | int | float | str) and value != ""
    return json.dumps(value).strip('"') if is_plain else ""


def action():
    """A default here would override the settings file, so defaults are only described."""
    inputs = {
        own.name: {
            "description": own.description + f" Default: {_default(own)}." * bool(_default(own))
        }
        for own in sorted(options_in(Place.INPUT), key=lambda own: Place.FLAG in own.places)
    }
    inputs["github-token"]["default"] = "${{ github.token }}"
    metadata = {
        "name": "eval-compare",
        "description": "Compare a pull request's LLM evals with the base branch's, comment, and fail on a regression.",
        "branding": {"icon": "git-pull-request", "color": "purple"},
        "inputs": inputs,
        "outputs": {name: {"description": text} for name, text in OUTPUTS.items()},
        "runs": {"using": "docker", "image": "Dockerfile"},
    }
    return "# Written by `make generate`.\n" + yaml.safe_dump(metadata, sort_keys=False, width=110)


def options_tables():
    def listed(keep):
        rows = [
            (
                f"`{own.name}`",
                f"`{own.metavar or 'true|false'}`",
                _default(own) and f"`{_default(own)}`",
                own.description + " Not in the file." * (Place.FILE not in own.places),
            )
            for own in options_in(Place.FLAG | Place.INPUT)
            if keep(own)
        ]
        return table(("Name", "Value", "Default", "Meaning"), rows)

    return "\n\n".join(
        [
            "## The command and the action",
            listed(lambda own: Place.FLAG in own.places),
            "## The action alone",
            listed(lambda own: Place.FLAG not in own.places),
            "## The action's outputs",
            table(("Name", "Meaning"), [(f"`{name}`", text) for name, text in OUTPUTS.items()]),
        ]
    )


def settings_schema():
    schema = Settings.model_json_schema()
    schema["properties"] = {
        own.name: schema["properties"][own.name] for own in options_in(Place.FILE)
    }
    return schema


def example_comment():
    with contextlib.chdir(ROOT / "examples/runs"):
        report = compare("main.jsonl", "pr.jsonl", history=sorted(Path().glob("earlier-*.csv")))
    return "\n".join(f"> {line}".rstrip() for line in report.markdown().splitlines())


def _with_block(name, text):
    old = (ROOT / name).read_text(encoding="utf-8")
    return re.sub(
        r"(?s)(<!-- make generate -->\n).*(<!-- end -->)",
        lambda found: f"{found[1]}{text}\n\n{found[2]}",
        old,
    )


def files():
    kinds, definitions = msgspec.json.schema_components([json_schema.Success, json_schema.Failure])
    schemas = {"settings": settings_schema(), "report": {"oneOf": kinds, "$defs": definitions}}
    return {
        "action.yml": action(),
        "README.md": _with_block("README.md", example_comment()),
        "docs/options.md": _with_block("docs/options.md", options_tables()),
        **{
            f"docs/schemas/{name}.json": json.dumps(DIALECT | own, indent=1) + "\n"
            for name, own in schemas.items()
        },
    }


if __name__ == "__main__":
    for name, text in files().items():
        (ROOT / name).write_text(text, encoding="utf-8")
