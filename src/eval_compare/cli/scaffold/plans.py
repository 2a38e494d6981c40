"""How a workflow installs, runs and rechecks each tool's suite.

Commands run in the repository's root, and write into the folder eval-results.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from eval_compare.cli.scaffold.installs import (
    OPENAI,
    PROVIDERS,
    manifest_text,
    npm_install,
    npm_prefix,
    pip_install,
    providers_of,
)
from eval_compare.cli.scaffold.repository import Repository
from eval_compare.cli.scaffold.suites import LM_EVAL_TASK, Suite, lists_package

_DEFAULT_MODEL = "gpt-4o-mini"
_PROVIDER_NAMES = "|".join(provider.name for provider in PROVIDERS)
_INSPECT_MODEL = re.compile(rf"""\bmodel *= *["']((?:{_PROVIDER_NAMES})/[\w./:-]+)["']""")


@dataclass(kw_only=True)
class Plan:
    install: list[str]
    command: str
    keys: list[str]
    """The secrets that hold the models' keys."""
    exit_code_of_failures: int | None = None
    """With which the tool says that it ran, and that some cases failed."""
    recheck: str | None = None
    node: bool = False
    python: bool = True
    guesses: list[str] = field(default_factory=list)
    """What the user has to check."""
    installs_everything: bool = True
    """False where the user may have to add a step, which the base commit would then lack."""

    @property
    def has_base_rechecks(self) -> bool:
        return self.recheck is not None and self.installs_everything

    @property
    def has_venv(self) -> bool:
        """Whether pip installs into the workspace, so that the base commit can have its own."""
        return self.has_base_rechecks and self.python and bool(self.install)

    @property
    def base_setup(self) -> str:
        lines = ["python -m venv .venv", *self.install] if self.has_venv else self.install
        if len(lines) > 1:
            return shlex.join(["bash", "-c", " && ".join(lines)])
        return "".join(lines)


def _promptfoo(repository: Repository, suite: Suite) -> Plan:
    install = []
    guesses = []
    installs_everything = True
    run = ["npx", "--yes"]
    project = repository.nearest_with(suite.folder, "package.json")
    if project is not None:
        if line := npm_install(repository, project):
            install.append(line)
            run += npm_prefix(project)
        else:
            installs_everything = False
            guesses.append("whether it needs a step that installs your Node.js packages")
    run += ["promptfoo", "eval"]
    if suite.files:
        run += ["--config", _argument(suite.files[0])]
    else:
        guesses.append("the configuration's path, as --config")

    uses_python = any(re.search(r"\.py\b", repository.text(path)) for path in suite.files)
    if uses_python:
        install += pip_install(repository, suite)
    return Plan(
        install=install,
        # From its cache, promptfoo would repeat old answers and hide the noise.
        command=f"{shlex.join(run)} --no-cache --output eval-results/results.json",
        keys=_keys(repository, suite),
        exit_code_of_failures=100,
        recheck=f"{shlex.join(run)} {{select}} --output {{output}}",
        node=True,
        python=uses_python,
        guesses=guesses,
        installs_everything=installs_everything,
    )


def _inspect(repository: Repository, suite: Suite) -> Plan:
    providers = providers_of(repository, suite)
    tasks = [_argument(path) for path in suite.files] or [_argument(suite.folder / "evals")]
    guesses = [] if suite.files else ["the tasks' path"]
    if named := _INSPECT_MODEL.search("\n".join(map(repository.text, suite.files))):
        model = named[1]
    else:
        model = f"openai/{_DEFAULT_MODEL}"
        providers = [OPENAI, *providers]
    run = shlex.join(["inspect", "eval", *tasks, "--model", model])
    packages = [provider.package for provider in providers]
    return Plan(
        install=pip_install(repository, suite, "inspect-ai", *packages),
        command=f"{run} --log-dir eval-results",
        keys=list(dict.fromkeys(provider.key for provider in providers)),
        recheck=f"{run} {{select}} --log-dir {{output}}",
        guesses=[*guesses, "the model"],
    )


def _lm_eval(repository: Repository, suite: Suite) -> Plan:
    words = ["lm_eval", "--model", "openai-chat-completions"]
    words += ["--model_args", f"model={_DEFAULT_MODEL}", "--apply_chat_template"]
    tasks = []
    for path in suite.files:
        tasks += LM_EVAL_TASK.findall(repository.text(path))
    if tasks:
        words += ["--include_path", _argument(suite.folder)]
    words += ["--tasks", ",".join(tasks) or "gsm8k", "--log_samples"]
    run = shlex.join(words)
    return Plan(
        install=pip_install(repository, suite, "lm-eval[api]"),
        command=f"{run} --output_path eval-results",
        keys=[OPENAI.key],
        recheck=f"{run} {{select}} --output_path {{output}}",
        guesses=["the tasks and the model. For a local model, install lm-eval[hf]"],
    )


def _pytest(repository: Repository, suite: Suite) -> Plan:
    tests = suite.folder
    for name in ("evals", "tests/evals"):
        if repository.has(suite.folder / name):
            tests = suite.folder / name
    # With no path, pytest keeps to the testpaths of its settings.
    paths = [] if tests == Path() else [_argument(tests)]
    run = shlex.join(["python", "-m", "pytest", *paths])
    return Plan(
        install=pip_install(repository, suite, "pytest"),
        command=f"{run} --junitxml=eval-results/results.xml",
        keys=_keys(repository, suite),
        exit_code_of_failures=1,
        recheck="python -m pytest {select} --junitxml={output}",
        guesses=["which tests are evals"],
    )


def _deepeval(repository: Repository, suite: Suite) -> Plan:
    plan = _script(repository, suite, "deepeval")
    tests = [path for path in suite.files if path.name.startswith("test_")]
    if tests or not suite.files:
        target = suite.folder if tests else suite.folder / "tests"
        if len(tests) == 1:
            target = tests[0]
        plan.command = shlex.join(["deepeval", "test", "run", _argument(target)])
        plan.exit_code_of_failures = 1
        plan.guesses = ["the tests' path"]
    plan.command = f"DEEPEVAL_RESULTS_FOLDER=eval-results {plan.command}"
    return plan


def _promptlens(repository: Repository, suite: Suite) -> Plan:
    """Nothing says that a package of this name on an index is the tool, so none is installed."""
    configuration = suite.files[0] if suite.files else suite.folder / "config.yaml"
    run = shlex.join(["promptlens", "run", _argument(configuration)])
    return Plan(
        install=pip_install(repository, suite),
        command=f"{run}\ncp -rL promptlens_results/latest/. eval-results",
        keys=_keys(repository, suite),
        guesses=["the configuration's path", "that your dependencies include PromptLens"],
    )


def _pydantic_evals(repository: Repository, suite: Suite) -> Plan:
    plan = _script(repository, suite, "pydantic-evals")
    plan.guesses.append(
        "that the script writes EvaluationReportAdapter.dump_json(report) "
        "to eval-results/results.json"
    )
    return plan


def _ragas(repository: Repository, suite: Suite) -> Plan:
    packages = ["ragas"]
    if not lists_package(manifest_text(repository, suite), "ragas"):
        # Ragas 0.4.3 imports a module that this release removed.
        packages.append("langchain-community<0.4.2")
    plan = _script(repository, suite, *packages)
    plan.guesses.append(
        "that the script writes result.to_pandas().to_csv() to eval-results/results.csv"
    )
    return plan


def _custom(repository: Repository, suite: Suite) -> Plan:
    plan = _script(repository, suite)
    plan.guesses.append("that the script writes its results into eval-results")
    return plan


def _script(repository: Repository, suite: Suite, *packages: str) -> Plan:
    script = suite.files[0] if suite.files else suite.folder / "evals.py"
    return Plan(
        install=pip_install(repository, suite, *packages),
        command=shlex.join(["python", _argument(script)]),
        keys=_keys(repository, suite),
        guesses=[] if len(suite.files) == 1 else ["the script's path"],
    )


def _keys(repository: Repository, suite: Suite) -> list[str]:
    return [provider.key for provider in providers_of(repository, suite)]


def _argument(path: Path) -> str:
    text = path.as_posix()
    return f"./{text}" if text.startswith("-") else text


TOOLS: dict[str, Callable[[Repository, Suite], Plan]] = {
    "promptfoo": _promptfoo,
    "promptlens": _promptlens,
    "inspect": _inspect,
    "deepeval": _deepeval,
    "lm-eval": _lm_eval,
    "pydantic-evals": _pydantic_evals,
    "ragas": _ragas,
    "pytest": _pytest,
    "custom": _custom,
}
