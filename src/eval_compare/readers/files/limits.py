"""How much input is read. Each limit is far above what eval tools write."""

from eval_compare.errors import EvalCompareError, quote

FILE_BYTES = 2 * 2**30
UNPACKED_BYTES = 8 * 2**30
MEMBERS = 500_000
NESTED_ARCHIVES = 3
DEPTH = 200


def too_large(name: str, what: str, fix: str) -> EvalCompareError:
    return EvalCompareError("too-large", f"{quote(name)} is past the limit of {what}.", fix)


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise too_large(
            name, f"{FILE_BYTES >> 30} GiB for one file", "Split the run into several files."
        )


def too_deep(name: str) -> EvalCompareError:
    return too_large(
        name, f"{DEPTH} levels of nesting", "Leave the deeply nested value out of the results."
    )
