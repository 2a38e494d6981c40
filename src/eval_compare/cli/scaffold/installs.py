"""The lines that install a suite's dependencies, and the keys that its models need."""

import re
import shlex
import tomllib
from pathlib import Path
from typing import NamedTuple

from eval_compare.cli.scaffold.repository import Repository
from eval_compare.cli.scaffold.suites import PACKAGES, PYTHON_MANIFESTS, Suite, lists_package


class Provider(NamedTuple):
    name: str
    """As promptfoo and Inspect AI write it before a model's name."""
    key: str
    package: str
    """What Inspect AI needs in order to call it."""


OPENAI = Provider("openai", "OPENAI_API_KEY", "openai")
PROVIDERS = (
    OPENAI,
    Provider("anthropic", "ANTHROPIC_API_KEY", "anthropic"),
    Provider("google", "GOOGLE_API_KEY", "google-genai"),
    Provider("mistral", "MISTRAL_API_KEY", "mistralai"),
    Provider("groq", "GROQ_API_KEY", "groq"),
    Provider("openrouter", "OPENROUTER_API_KEY", "openai"),
)


def providers_of(repository: Repository, suite: Suite) -> list[Provider]:
    """Those that the suite's files or its dependencies name. With none, OpenAI."""
    sources = "\n".join(map(repository.text, suite.files))
    manifests = manifest_text(repository, suite)
    found = []
    for provider in PROVIDERS:
        is_named = re.search(rf"(?<![\w./]){provider.name}[:/]\w|{provider.key}", sources)
        is_listed = provider.name != "openrouter" and lists_package(manifests, provider.package)
        if is_named or is_listed:
            found.append(provider)
    return found or [OPENAI]


def pip_install(repository: Repository, suite: Suite, *packages: str) -> list[str]:
    """The project's own dependencies come first, so that its pinned versions hold."""
    arguments = []
    for manifest in _python_manifests(repository, suite):
        arguments += _pip_arguments(repository, suite, manifest)
    arguments += packages
    if not arguments:
        return []
    return [shlex.join(["pip", "install", *_without_repeats(arguments)])]


def _without_repeats(arguments: list[str]) -> list[str]:
    kept: list[str] = []
    for argument in arguments:
        if argument == "-r" or argument not in kept:
            kept.append(argument)
    return kept


def manifest_text(repository: Repository, suite: Suite) -> str:
    return "\n".join(map(repository.text, _python_manifests(repository, suite)))


def _python_manifests(repository: Repository, suite: Suite) -> list[Path]:
    folder = repository.nearest_with(suite.folder, *PYTHON_MANIFESTS)
    return [path for path in repository.named(*PYTHON_MANIFESTS) if path.parent == folder]


def _pip_arguments(repository: Repository, suite: Suite, manifest: Path) -> list[str]:
    text = repository.text(manifest)
    if manifest.suffix == ".txt":
        has_tool = suite.tool in PACKAGES and lists_package(text, PACKAGES[suite.tool])
        if manifest.name == "requirements.txt" or has_tool:
            return ["-r", manifest.as_posix()]
    if manifest.name == "setup.py":
        return [_as_project(manifest.parent)]
    if manifest.name == "pyproject.toml":
        try:
            settings = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return []
        if "build-system" in settings:
            return [_as_project(manifest.parent)]
        # An application that is not a package often cannot be installed as one.
        return list(map(str, settings.get("project", {}).get("dependencies", [])))
    return []


def _as_project(folder: Path) -> str:
    """Without the dot, pip would look the name up in the index."""
    return f"./{folder.as_posix()}".removesuffix("/.")


def npm_install(repository: Repository, folder: Path) -> str | None:
    """None where the project is for another package manager, whose lock npm would ignore."""
    if repository.nearest_with(folder, "pnpm-lock.yaml", "yarn.lock", "bun.lock*") is not None:
        return None
    verb = "ci" if repository.has(folder / "package-lock.json") else "install"
    return shlex.join(["npm", verb, *npm_prefix(folder)])


def npm_prefix(folder: Path) -> list[str]:
    if folder == Path():
        return []
    return ["--prefix", _as_project(folder)]
