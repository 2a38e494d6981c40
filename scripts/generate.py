"""Writes the files that derive from the code. A test fails when one of them is out of date."""

import contextlib
import json
import re
from pathlib import Path

import msgspec
from pydantic.json_schema import GenerateJsonSchema

from eval_compare import compare
from eval_compare.action.delivery import OUTPUTS
from eval_compare.reports import json_schema
from eval_compare.reports.markdown.gfm import table
from eval_compare.settings import Place, Settings, common_first, is_common, options_in
from scripts.action_metadata import container_action, default_text, host_action

ROOT = Path(__file__).parent.parent
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
BLOCK_START = "<!-- make generate -->\n"
BLOCK_END = "<!-- end -->"


def options_tables():
    common, shared, action_only = [], [], []
    options = options_in(Place.FLAG | Place.INPUT)
    for option in sorted(options, key=lambda option: common_first(option.name)):
        if is_common(option.name):
            common.append(_option_row(option))
        elif Place.FLAG in option.places:
            shared.append(_option_row(option))
        else:
            action_only.append(_option_row(option))
    outputs = [(f"`{name}`", text) for name, text in OUTPUTS.items()]

    headings = ("Option", "Meaning")
    parts = [
        "## What most people need",
        table(headings, common),
        "## More options",
        table(headings, shared),
        "## More options of the action",
        table(headings, action_only),
        "## The action's outputs",
        table(("Name", "Meaning"), outputs),
    ]
    return "\n\n".join(parts)


def _option_row(option):
    value = option.metavar or "true|false"
    meaning = option.description
    if default := default_text(option):
        meaning += f" Default: `{default}`."
    if is_common(option.name) and Place.FLAG not in option.places:
        meaning += " For the action."
    if Place.FILE not in option.places:
        meaning += " Not in the settings file."
    return f"`{option.name}: {value}`", meaning


class _TomlSchema(GenerateJsonSchema):
    """TOML has no null, so a setting that may be unset has only its own type and no default."""

    def nullable_schema(self, schema):
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema):
        found = super().default_schema(schema)
        return {key: value for key, value in found.items() if value is not None}

    def field_title_should_be_set(self, schema):
        return False


def settings_schema():
    schema = Settings.model_json_schema(schema_generator=_TomlSchema)
    names = [option.name for option in options_in(Place.FILE)]
    return schema | {"properties": {name: schema["properties"][name] for name in names}}


def report_schema():
    """Only the keys of the first release are required, so that every stored report fits."""
    first = json.loads((ROOT / "tests/reports/report-v1.schema.json").read_text())["$defs"]
    kinds, definitions = msgspec.json.schema_components([json_schema.Success, json_schema.Failure])
    for name, definition in definitions.items():
        if "required" in definition:
            always = first.get(name, {}).get("required", [])
            definition["required"] = [key for key in definition["required"] if key in always]
    return {"oneOf": kinds, "$defs": definitions}


def example_comment():
    """With every fold closed."""
    with contextlib.chdir(ROOT / "examples/runs"):
        report = compare("main.jsonl", "pr.jsonl", history=sorted(Path().glob("earlier-*.csv")))
    lines = []
    for line in report.markdown().splitlines():
        if fold := re.search("<summary>(.*)</summary>", line):
            lines.append(f"▸ {fold[1]}<br>")
        elif not any(earlier.startswith("▸") for earlier in lines):
            lines.append(line)
    return "\n".join(f"> {line}".rstrip() for line in lines)


def _with_block(name, text):
    """The file, with this text between its two markers."""
    before, rest = (ROOT / name).read_text(encoding="utf-8").split(BLOCK_START)
    _, after = rest.split(BLOCK_END)
    return f"{before}{BLOCK_START}{text}\n\n{BLOCK_END}{after}"


def _as_json(schema):
    return json.dumps(DIALECT | schema, indent=1) + "\n"


def files():
    return {
        "action.yml": container_action(),
        "host/action.yml": host_action(),
        "README.md": _with_block("README.md", example_comment()),
        "docs/options.md": _with_block("docs/options.md", options_tables()),
        "docs/schemas/settings.json": _as_json(settings_schema()),
        "docs/schemas/report.json": _as_json(report_schema()),
    }


if __name__ == "__main__":
    for name, text in files().items():
        (ROOT / name).write_text(text, encoding="utf-8")
