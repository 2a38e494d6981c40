"""What the runner tells a step, and the files through which the step answers."""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from eval_compare.errors import EvalCompareError, quote
from eval_compare.github.client import Client
from eval_compare.github.events import Event
from eval_compare.settings import Place, options_in

_RUNNERS_INPUTS = ("args", "entrypoint")
"""The inputs that every container action has."""


@dataclass(frozen=True)
class Runner:
    variables: Mapping[str, str]

    def get(self, name: str, default: str = "") -> str:
        return self.variables.get(f"GITHUB_{name}") or default

    def require(self, name: str) -> str:
        value = self.get(name)
        if not value:
            raise EvalCompareError(
                "usage",
                f"GITHUB_{name} is not set.",
                "The action command runs in GitHub Actions. Elsewhere, use the compare command.",
            )
        return value

    @property
    def is_host_action(self) -> bool:
        return self.variables.get("EVAL_COMPARE_HOST") == "true"

    def inputs(self) -> dict[str, object]:
        """Returns the inputs that are not empty. Underscores count, as shells pass no hyphens."""
        found: dict[str, object] = {}
        for option in options_in(Place.INPUT):
            name = f"INPUT_{option.name.upper()}"
            value = self.variables.get(name) or self.variables.get(name.replace("-", "_"), "")
            if value.strip():
                found[option.name] = value.strip()
        return found

    def unknown_inputs(self) -> list[str]:
        """Returns the inputs that are not ours. The runner only warns of a misspelt one."""
        known = {option.name for option in options_in(Place.INPUT)}.union(_RUNNERS_INPUTS)
        unknown = []
        for variable in sorted(self.variables):
            name = variable.removeprefix("INPUT_").lower()
            if variable.startswith("INPUT_") and name.replace("_", "-") not in known:
                unknown.append(name)
        return unknown

    def client(self) -> Client:
        return Client(
            api_url=self.get("API_URL", "https://api.github.com"),
            graphql_url=self.get("GRAPHQL_URL"),
            repository=self.require("REPOSITORY"),
            token=str(self.inputs().get("github-token", "")),
        )

    def event(self) -> Event:
        path = self.require("EVENT_PATH")
        try:
            return Event.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            cause = str(error.strerror)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            cause = f"{place}: {fault['msg']}" if place else fault["msg"]
        problem = f"The event in {quote(path)} cannot be read: {quote(cause)}."
        raise EvalCompareError("github", problem)

    def url(self, path: str) -> str:
        return f"{self._server}/{self.get('REPOSITORY')}/{path}"

    @property
    def is_enterprise_server(self) -> bool:
        """Whether GitHub's artifact client would take it for one, and so refuse to upload."""
        host = urlsplit(self._server).hostname or ""
        return host != "github.com" and not host.endswith((".ghe.com", ".localhost"))

    @property
    def _server(self) -> str:
        return self.get("SERVER_URL", "https://github.com").rstrip("/")

    @property
    def workspace(self) -> Path:
        return Path(self.get("WORKSPACE", "."))

    def checked_out(self) -> str | None:
        """Returns the commit in the workspace, if there is a checkout."""
        git = self.workspace / ".git"
        head = _text(git / "HEAD")
        if not head.startswith("ref: "):
            return head or None
        ref = head.removeprefix("ref: ")
        if loose := _text(git / ref):
            return loose
        packed = re.search(rf"^(\w+) {re.escape(ref)}$", _text(git / "packed-refs"), re.MULTILINE)
        return packed[1] if packed else None

    def in_container(self, reference: str) -> str:
        """Returns the container's path for a host's. The runner maps only an input's first path."""
        if self.is_host_action or not os.path.isabs(reference):
            return reference
        name = self.get("REPOSITORY").partition("/")[2]
        _, workspace, in_workspace = reference.partition(f"/{name}/{name}/")
        if workspace and not os.path.exists(os.path.dirname(reference)):
            return in_workspace
        return reference

    def relative(self, path: str) -> str:
        """Returns the path from the workspace, since the runner maps no output back to the host."""
        whole = Path(path).resolve()
        root = self.workspace.resolve()
        if whole.is_relative_to(root):
            return whole.relative_to(root).as_posix()
        return path

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        end = secrets.token_hex(16)
        lines = []
        for name, value in outputs.items():
            if value.isprintable():
                lines.append(f"{name}={value}\n")
            else:
                lines.append(f"{name}<<{end}\n{value}\n{end}\n")
        self._append("OUTPUT", "".join(lines))

    def add_summary(self, markdown: str) -> None:
        self._append("STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        path = self.get(variable)
        if not path:
            return
        try:
            with open(path, "a", encoding="utf-8", errors="replace", newline="\n") as file:
                file.write(text)
        except OSError as error:
            problem = f"GITHUB_{variable} cannot be written: {error.strerror}."
            raise EvalCompareError("output", problem) from None


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
