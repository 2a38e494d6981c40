"""The job that the action runs in: its clients, and what is asked of GitHub only once."""

from dataclasses import dataclass, field
from functools import cached_property

from eval_compare.action.baseline import BaselineSearch
from eval_compare.action.configuration import SettingsReader
from eval_compare.action.downloads import Downloads
from eval_compare.action.target import Target
from eval_compare.github import artifacts, pulls
from eval_compare.github.artifacts import Artifact
from eval_compare.github.client import Client
from eval_compare.github.comments import Conversation
from eval_compare.github.commits import Commits
from eval_compare.github.runner import Runner
from eval_compare.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Job:
    runner: Runner
    client: Client
    commits: Commits
    downloads: Downloads
    reader: SettingsReader
    target: Target
    conversation: Conversation | None
    _searches: dict[tuple[str, str], BaselineSearch] = field(default_factory=dict)

    def search(self, settings: Settings, branch: str | None = None) -> BaselineSearch:
        """Its first requests begin at once."""
        branch = branch or settings.baseline_branch or self.target.branch
        if (branch, settings.artifact) not in self._searches:
            self._searches[branch, settings.artifact] = BaselineSearch(
                self.client,
                self.commits,
                self.downloads,
                branch=branch,
                artifact=settings.artifact,
                workflow=self.target.workflow,
                ignored_run=self.target.run_id,
            )
        return self._searches[branch, settings.artifact]

    @cached_property
    def uploaded(self) -> list[Artifact]:
        """Returns the artifacts of the run that evaluated."""
        return artifacts.of_run(self.client, self.target.run_id)

    @cached_property
    def changed_paths(self) -> set[str]:
        if self.target.number is None:
            return set()
        return pulls.changed_paths(self.client, self.target.number)
