"""pytest picks tests by node id, such as `evals/test_shop.py::TestCart::test_total[empty]`.

Its XML has only `evals.test_shop.TestCart` and the name, so the files on disk tell where the
path ends and the classes begin.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eval_compare.api.rechecks.selection.request import Request, cannot_select, tool_id_of
from eval_compare.errors import EvalCompareError, quote, quote_some


class _Place(NamedTuple):
    root: Path
    """The folder from which pytest named the file."""
    file: Path
    classes: list[str]


def select(request: Request) -> list[str]:
    """Returns node ids, or for a whole run the suite's files: the folder may hold other tests."""
    folder = request.working_folder
    files = list(_python_files(folder))
    roots = set()
    node_ids = set()
    for suspect in request.suspects:
        classname, _, name = tool_id_of(suspect).partition("::")
        place = _locate(classname, files, folder)
        if place is None and request.whole:
            continue
        if place is None:
            raise cannot_select(f"no Python file under the working folder fits {quote(classname)}")
        roots.add(place.root)
        # With ./ in front, no file's name is taken for an option.
        path = f"./{place.file.relative_to(folder).as_posix()}"
        node_ids.add(path if request.whole else "::".join([path, *place.classes, name]))
    if not node_ids:
        raise EvalCompareError("recheck", "It has none of the files of these tests.")

    # pytest takes its root from its arguments, and another root would rename every test.
    arguments = sorted(node_ids)
    if len(roots) == 1:
        arguments.insert(0, f"--rootdir={roots.pop()}")
    return arguments


def _python_files(working_folder: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(working_folder):
        subfolders[:] = [name for name in subfolders if _may_hold_tests(Path(folder, name))]
        for name in names:
            if name.endswith(".py"):
                yield Path(folder, name)


def _may_hold_tests(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name == "node_modules":
        return False
    return not os.path.exists(folder / "pyvenv.cfg")


def _locate(classname: str, files: list[Path], folder: Path) -> _Place | None:
    places = []
    for file in files:
        if file.stem in classname and (place := _place_in(file, classname)):
            places.append(place)
    named_from_here = [place for place in places if place.root == folder]
    places = named_from_here or places
    if len(places) > 1:
        names = sorted(place.file.relative_to(folder) for place in places)
        raise cannot_select(f"{quote(classname)} could be any of {quote_some(names)}")
    return places[0] if places else None


def _place_in(file: Path, classname: str) -> _Place | None:
    for root in file.parents:
        module = ".".join(file.relative_to(root).with_suffix("").parts)
        if f"{classname}.".startswith(f"{module}."):
            classes = classname.removeprefix(module).split(".")[1:]
            return _Place(root, file, classes)
    return None
