"""Imports every module that the image runs. That compiles them, and finds a missing dependency.

usage: python -I import_all.py FOLDER...

The folders hold the package and its dependencies.
"""

import importlib
import pkgutil
import sys

NOT_IN_THE_IMAGE = ("eval_compare.__main__", "eval_compare.server")
IMPORTED_ON_FIRST_USE = (
    "backports.zstd",
    "encodings.idna",
    "gzip",
    "jmespath",
    "netrc",
    "numpy.fft",
    "numpy.ma",
)


def main(folders):
    sys.path[:0] = folders
    package = importlib.import_module("eval_compare")
    for module in pkgutil.walk_packages(package.__path__, "eval_compare."):
        if not module.name.startswith(NOT_IN_THE_IMAGE):
            importlib.import_module(module.name)
    for name in IMPORTED_ON_FIRST_USE:
        importlib.import_module(name)


if __name__ == "__main__":
    main(sys.argv[1:])
