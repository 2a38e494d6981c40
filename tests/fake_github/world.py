"""What the fake knows: one repository's commits, runs, artifacts, pull requests and comments."""

import hashlib
import io
import itertools
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

TOKEN = "installation-credential-5d41402abc"
BOT = "github-actions[bot]"
WORKFLOW = ".github/workflows/evals.yml"
WITH_THE_ACTION = "jobs:\n  evals:\n    steps:\n      - uses: org/eval-compare@v1\n"
"""A workflow's text. The first commit's workflow does not use the action."""


class Repository(NamedTuple):
    id: int
    owner: str


HOME, FORK = Repository(1, "org"), Repository(2, "contributor")


@dataclass
class Commit:
    sha: str
    parents: list[str]
    date: datetime
    files: dict[str, str]


@dataclass
class Run:
    id: int
    sha: str
    branch: str
    event: str
    repository: Repository
    status: str
    created: datetime
    conclusion: str = "failure"
    """Eval tools exit non-zero on a known failure, so a run need not succeed to be a baseline."""
    workflow: str = WORKFLOW
    attempt: int = 1


@dataclass
class Artifact:
    id: int
    name: str
    run: Run
    data: bytes
    digest: str | None
    created: datetime
    expired: bool = False
    listed: bool = True
    """False where the repository's list is stale."""


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    base_sha: str
    repository: Repository
    author: str
    head: str = ""
    merge: str = ""
    changed: list[str] = field(default_factory=list)
    locked: bool = False


@dataclass
class Comment:
    id: int
    number: int
    author: str | None
    body: str
    minimized: bool = False
    edited: bool = False
    touched: bool = False
    """Whether `updated_at` moved with no edit, as it can at creation and on hiding."""


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class World:
    def __init__(self):
        self.commits, self.branches, self.runs, self.artifacts, self.pulls = {}, {}, {}, {}, {}
        self.comments, self.statuses = [], []
        self.issues, self.has_issues = [], True
        self.default_branch = "main"
        self.collaborators = {"maintainer": "write"}
        self.ids = itertools.count(1000)
        self._clock = datetime.now(UTC).replace(microsecond=0) - timedelta(days=2, hours=12)
        self.branches["main"] = self._commit([], {WORKFLOW: "name: Evals"})

    def now(self):
        self._clock += timedelta(seconds=1)
        return self._clock

    def _commit(self, parents, files):
        """A file whose text is None is removed."""
        sha = hashlib.sha1(str(next(self.ids)).encode()).hexdigest()
        inherited = self.commits[parents[0]].files if parents else {}
        kept = {name: text for name, text in (inherited | files).items() if text is not None}
        self.commits[sha] = Commit(sha, parents, self.now(), kept)
        return sha

    def commit(self, files=None, branch="main"):
        self.branches[branch] = self._commit(
            [self.branches.get(branch, self.branches["main"])], files or {}
        )
        return self.branches[branch]

    def ancestors(self, ref):
        """Newest first, through every parent."""
        seen, waiting = {}, [self.branches.get(ref, ref)]
        while waiting:
            if (sha := waiting.pop()) not in seen:
                seen[sha] = self.commits[sha]
                waiting += seen[sha].parents
        return sorted(seen.values(), key=lambda commit: commit.date, reverse=True)

    def start_run(
        self, sha, branch="main", event="push", repository=HOME, status="completed", **more
    ):
        run = Run(next(self.ids), sha, branch, event, repository, status, self.now(), **more)
        self.runs[run.id] = run
        return run

    def upload(self, run, content, name="eval-results"):
        """`content` is the text of results.jsonl, files by name, or bytes to store as they are."""
        content = {"results.jsonl": content} if isinstance(content, str) else content
        data = zipped(content) if isinstance(content, dict) else content
        artifact = Artifact(
            next(self.ids),
            name,
            run,
            data,
            f"sha256:{hashlib.sha256(data).hexdigest()}",
            self.now(),
        )
        self.artifacts[artifact.id] = artifact
        return artifact

    def renumber(self, artifact, identifier):
        """Ids are not in time order."""
        del self.artifacts[artifact.id]
        artifact.id = identifier
        self.artifacts[identifier] = artifact
        return artifact

    def land(self, content, files=None, branch="main", name="eval-results", **run):
        """A commit on a branch, and the artifact of its run."""
        return self.upload(self.start_run(self.commit(files, branch), branch, **run), content, name)

    def open_pull(self, files=None, base="main", repository=HOME, author="contributor"):
        number = len(self.pulls) + 1
        pull = Pull(
            number,
            f"change-{number}",
            base,
            self.branches[base],
            repository,
            author,
            self.branches[base],
        )
        self.pulls[number] = pull
        return self.push(pull, files)

    def push(self, pull, files=None):
        """A new head, and a new test merge on the base's present tip."""
        files = files or {"prompt.txt": "Be brief."}
        pull.head = self.branches[pull.branch] = self._commit([pull.head], files)
        pull.changed = sorted({*pull.changed, *files})
        pull.merge = self.merge(pull)
        return pull

    def merge(self, pull):
        changes = {name: self.commits[pull.head].files.get(name) for name in pull.changed}
        return self._commit([self.branches[pull.base], pull.head], changes)

    def comment(self, pull, author, body):
        self.comments.append(Comment(next(self.ids), pull.number, author, body))
        return self.comments[-1]
