"""What the runner tells a step, and the files through which the step answers."""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from eval_compare.errors import EvalCompareError, quote
from eval_compare.github.client import Client
from eval_compare.github.events import Event
from eval_compare.settings import Place, options_in


@dataclass(frozen=True)
class Runner:
    variables: Mapping[str, str]

    def get(self, name: str, default: str = "") -> str:
        return self.variables.get(f"GITHUB_{name}") or default

    def require(self, name: str) -> str:
        if not (value := self.get(name)):
            fix = (
                "The action command runs inside GitHub Actions. Elsewhere, use the compare command."
            )
            raise EvalCompareError("usage", f"GITHUB_{name} is not set.", fix)
        return value

    def inputs(self) -> dict[str, object]:
        """An input that is not set arrives empty. A shell step cannot pass hyphens, so underscores count too."""
        found: dict[str, object] = {}
        for option in options_in(Place.INPUT):
            name = f"INPUT_{option.name.upper()}"
            if value := (
                self.variables.get(name) or self.variables.get(name.replace("-", "_"), "")
            ).strip():
                found[option.name] = value
        return found

    def unknown_inputs(self) -> list[str]:
        """The runner only warns of a misspelt input, which would leave a gate silently off."""
        known = {"args", "entrypoint", *(option.name for option in options_in(Place.INPUT))}
        names = (
            name.removeprefix("INPUT_").lower()
            for name in self.variables
            if name.startswith("INPUT_")
        )
        return sorted(name for name in names if name.replace("_", "-") not in known)

    def client(self, token: str) -> Client:
        return Client(
            self.get("API_URL", "https://api.github.com"),
            self.get("GRAPHQL_URL"),
            self.require("REPOSITORY"),
            token,
        )

    def event(self) -> Event:
        path = self.require("EVENT_PATH")
        try:
            return msgspec.json.decode(Path(path).read_bytes(), type=Event)
        except (OSError, msgspec.DecodeError) as error:
            raise EvalCompareError(
                "github", f"The event in {quote(path)} cannot be read: {quote(error)}."
            ) from None

    def url(self, path: str) -> str:
        return f"{self.get('SERVER_URL', 'https://github.com').rstrip('/')}/{self.get('REPOSITORY')}/{path}"

    @property
    def workspace(self) -> Path:
        return Path(self.get("WORKSPACE", "."))

    def checked_out(self) -> str | None:
        """The commit in the workspace, if there is a checkout."""
        git = self.workspace / ".git"
        head = _text(git / "HEAD")
        if head.startswith("ref: "):
            ref = head.removeprefix("ref: ")
            packed = re.search(
                rf"^(\w+) {re.escape(ref)}$", _text(git / "packed-refs"), re.MULTILINE
            )
            head = _text(git / ref) or (packed[1] if packed else "")
        return head or None

    def in_container(self, reference: str) -> str:
        """The runner rewrites a host path only at the very start of an input, so later ones are mapped here."""
        name = self.get("REPOSITORY").partition("/")[2]
        _, found, rest = reference.partition(f"/{name}/{name}/")
        return (
            rest
            if found and os.path.isabs(reference) and not os.path.exists(os.path.dirname(reference))
            else reference
        )

    def relative(self, path: str) -> str:
        """Outputs are not rewritten back to the host's paths."""
        whole = Path(path).resolve()
        root = self.workspace.resolve()
        return whole.relative_to(root).as_posix() if whole.is_relative_to(root) else path

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        end = secrets.token_hex(16)
        self._append(
            "OUTPUT",
            "".join(
                f"{name}={value}\n" if value.isprintable() else f"{name}<<{end}\n{value}\n{end}\n"
                for name, value in outputs.items()
            ),
        )

    def add_summary(self, markdown: str) -> None:
        self._append("STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        if path := self.get(variable):
            try:
                with open(path, "a", encoding="utf-8", errors="replace", newline="\n") as file:
                    file.write(text)
            except OSError as error:
                raise EvalCompareError(
                    "output", f"GITHUB_{variable} cannot be written: {error.strerror}."
                ) from None


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
