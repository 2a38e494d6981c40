"""Fuzzes one reader, and the comparison and reports behind it. Only a clear error may stop them.

usage: python -m scripts.fuzz FOLDER_OF_SMALL_FILES -max_total_time=180

Needs atheris, which adds its finds to the folder.
"""

import contextlib
import importlib
import json
import pkgutil
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["eval_compare"]):
    import eval_compare

    # The package imports its modules only when they are needed, which would be too late.
    for layer in ("core", "readers", "reports"):
        package = importlib.import_module(f"eval_compare.{layer}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    10**400,
    float("nan"),
    "",
    " ",
    "x",
    "7",
    "\ud83d",
    [],
    [None],
    [[1]],
    {},
    {"a": {}},
]


def _places(value):
    keys = ()
    if isinstance(value, dict):
        keys = value
    elif isinstance(value, list):
        keys = range(len(value))
    for key in keys:
        yield value, key
        yield from _places(value[key])


def mutate(data, most, seed):
    """Changing bytes mostly breaks the syntax, so JSON also has its values swapped and dropped."""
    rng = random.Random(seed)
    with contextlib.suppress(ValueError, IndexError, RecursionError):
        is_lines = b"}\n{" in data
        value = list(map(json.loads, data.splitlines())) if is_lines else json.loads(data)
        if rng.random() < 0.7:
            holder, key = rng.choice(list(_places(value)))
            holder[key] = rng.choice(ODD)
            if rng.random() < 0.2:
                del holder[key]
            return "\n".join(map(json.dumps, value if is_lines else [value])).encode()[:most]
    return atheris.Mutate(data, most)


def main():
    original = min(Path(sys.argv[1]).glob("*.*")).resolve()
    with tempfile.NamedTemporaryFile() as file:

        def check(data):
            Path(file.name).write_bytes(data)
            with contextlib.suppress(eval_compare.EvalCompareError):
                run = eval_compare.load(file.name)
                for sides in ((run, run), (original, run), (run, original)):
                    report = eval_compare.compare(*sides, history=[run])
                    assert json.loads(report.json())["ok"]
                    assert (str(report) + report.markdown()).encode()

        atheris.Setup(sys.argv, check, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
