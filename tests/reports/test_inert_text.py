import json
import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.command import compare, invoke, put, suite

MARK = "zqz"
PIECES = [
    *"`|\\\"'\n\r\t *_~$#<>&[]()!:=\x1b\u202e😀",
    *(
        "``",
        "```",
        "\n\n",
        "<!--",
        "-->",
        "</code>",
        "</details>",
        "</table>",
        "<img src=x>",
        "[a](b)",
        "![a](b)",
    ),
    *(
        "@org",
        "#12",
        "www.example.com",
        "https://example.com",
        ":tada:",
        "\n# ",
        "\n::error::",
        "##[error]",
        MARK,
    ),
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map(
    lambda parts: f"{MARK}".join(["", *parts, ""])
)
EDGES = st.sampled_from(PIECES)
FIELDS = "id model metric severity tag flag suite input expected before after reason error".split()
OURS = set(
    "h3 h4 p ul li em strong b sub br table thead tbody tr th td "
    "details summary code pre del ins".split()
)


class Rendered(HTMLParser):
    """Mentions, references and emoji are made from whatever text is outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.open, self.tags, self.outside_code = [], [], ""
        self.feed(
            cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
        )

    def handle_starttag(self, tag, _):
        self.tags.append(tag)
        self.open += [tag] * (tag != "br")

    def handle_endtag(self, tag):
        assert tag == "br" or self.open.pop() == tag

    def handle_data(self, data):
        self.outside_code += "" if "code" in self.open else data

    def handle_comment(self, data):
        pytest.fail(f"a comment hides {data!r}")

    @property
    def shape(self):
        return [
            tag for tag in self.tags if tag in ("table", "tr", "th", "td", "details", "li", "h4")
        ]


def comparison(text):
    def row(prefix, passed, output, **more):
        return {
            "id": prefix + text["id"],
            "model": text["model"],
            "passed": passed,
            "scores": {text["metric"]: int(passed)},
            "tags": [text["tag"]],
            "output": output,
            **{name: text[name] for name in ("severity", "input", "expected", "reason")},
        } | more

    steady = [{"id": "steady", "model": "other", "passed": True}]
    before = [
        row(prefix, prefix not in "fs", text["before"], suite="old")
        for prefix in ("", "e", "r", "f", "s")
    ]
    before[0] = row("", True, text["before"])
    after = [
        row("", False, text["after"], flags=[text["flag"]], suite=text["suite"]),
        row("e", True, "", error=text["error"]),
        row("f", True, ""),
        row("s", False, ""),
        row("a", True, ""),
    ]
    return compare(before + steady, after + steady, "--max-case-regression", 0)


@settings(max_examples=150)
@given(st.fixed_dictionaries({name: st.tuples(EDGES, TEXT, EDGES).map("".join) for name in FIELDS}))
def test_text_in_every_field_stays_text(text):
    text["after"] = f"{text['before']} {text['after']}"
    text["error"] = f"{MARK}{text['error']}"
    # A name with this word in it is a metric on which lower is better.
    text["metric"] = text["metric"].replace("error", "notice")
    result = comparison(text)
    page, plain = (
        Rendered(result.markdown),
        Rendered(comparison({name: MARK + name for name in FIELDS}).markdown),
    )
    assert page.open == []
    assert set(page.tags) <= OURS
    assert not re.search(rf"{MARK}|[@#$]|:\w+:", page.outside_code)
    assert page.shape == plain.shape
    assert not re.search(r"(?m)^\s*::|##\[|[\x1b\r\u202e]", result.text)


@given(TEXT, st.booleans())
def test_text_in_an_error_stays_text(text, as_key):
    result = compare(
        suite(), [{"id": n, **({text: 1} if as_key else {"passed": text})} for n in range(2)]
    )
    page = Rendered(result.markdown)
    assert result.code == 1
    assert set(page.tags) <= OURS
    assert MARK not in page.outside_code
    assert not re.search(r"(?m)^\s*::|##\[|[\x1b\r]", result.text)


def every_report(tmp_path, before, after, *flags, variables=None):
    sides = put(tmp_path, "before", before), put(tmp_path, "after", after)
    outputs = [
        word for kind in ("json", "markdown", "html") for word in (f"--{kind}", f"report.{kind}")
    ]
    result = invoke("compare", *sides, *outputs, *flags, folder=tmp_path, variables=variables)
    return result.text + "".join(path.read_text() for path in tmp_path.glob("report.*"))


CORE = "Zx81Qw72Er63Ty54Ui45Op36"


@pytest.mark.parametrize(
    "secret",
    [
        f"sk-proj-{CORE}",
        f"ghp_{CORE}",
        f"key:\\nsk-{CORE}",
        f"aws_secret_access_key = {CORE}",
        f"Authorization: Basic {CORE}",
        f"AIza{CORE}{CORE}",
        f"Authorization: Bearer {CORE}",
        f"https://user:{CORE}@db.example.com",
        json.dumps({"api_key": CORE}),
        f'plain"{CORE}',
    ],
)
@pytest.mark.parametrize("lead", [0, 90, 690])
def test_secrets_reach_no_report_even_where_text_is_cut(tmp_path, secret, lead):
    text = f"{'x' * lead} {secret} end"
    fields = dict.fromkeys(("id", "model", "severity", "input", "output", "reason"), text)
    before = [fields | {"passed": True, "output": "Hello"}, fields | {"id": "e", "passed": True}]
    after = [fields | {"passed": False}, fields | {"id": "e", "error": text}]
    shown = every_report(tmp_path, before, after, variables={"MODEL_API_KEY": f'plain"{CORE}'})
    assert "[redacted]" in shown
    assert CORE[:6] not in shown


def test_ordinary_names_are_not_redacted():
    name = "sk-learn-pipeline-explains-its-steps"
    assert name in compare([{"id": name, "passed": True}], [{"id": name, "passed": False}]).markdown


def test_show_text_false_leaves_out_all_text_even_where_the_input_is_the_name(tmp_path):
    def rows(passed):
        return [
            {
                "input": "private question",
                "output": "private answer",
                "reason": "private",
                "passed": passed,
            },
            {"input": "private too", "passed": True, "error": None if passed else "private error"},
        ]

    assert "private" in every_report(tmp_path, rows(True), rows(False))
    assert "private" not in every_report(tmp_path, rows(True), rows(False), "--no-show-text")
