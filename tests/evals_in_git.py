"""A small eval suite that lives in a repository, so that each side runs its own copy."""

import json
import shlex
import sys

from tests.command import jsonl, suite

SIZE = 12
PYTHON = f"{shlex.quote(sys.executable)} -S"
COMMAND = f"{PYTHON} evals.py {{cases}} {{output}}"
SETUP = f"{PYTHON} setup.py"

_LOG = """
import json, os, sys
def log(**facts):
    call = dict(folder=os.getcwd(), variables=dict(os.environ), **facts)
    print(json.dumps(call), file=open(os.environ["CALLS"], "a"), flush=True)
"""
# A case fails if the commit's broken.txt names it, or the variable that stands for the provider.
EVALS = f"""{_LOG}
cases = [case["case_id"] for case in json.load(open(sys.argv[1]))]
log(cases=cases)
broken = open("broken.txt").read().split() + os.environ.get("PROVIDER_BREAKS", "").split()
with open(sys.argv[2], "w") as file:
    for case in cases:
        print(json.dumps(dict(case_id=case, passed=case not in broken)), file=file)
"""
FILES = {"evals.py": EVALS, "setup.py": f"{_LOG}log(cases='setup')\n", "broken.txt": ""}


def results(*failing, size=SIZE, **more):
    return jsonl(suite(size, failing=failing, **more))


def names(*numbers):
    return " ".join(f"c{number}" for number in numbers)


def read_calls(log):
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
