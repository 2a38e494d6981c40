"""The REST operations that the action uses, with GitHub's refusals."""

import random
import re
from typing import NamedTuple
from urllib.parse import urlencode

from tests.fake_github import replies
from tests.fake_github.world import HOME

_LONGEST_COMMENT = 65_536
"""The stricter of the two readings of GitHub's limit."""


class Reply(NamedTuple):
    status: int
    body: object = None
    headers: dict = {}


class Request(NamedTuple):
    path: str
    """Under the repository."""
    query: dict
    body: dict
    accept: str


def refusal(status, message, headers=None):
    return Reply(status, {"message": message}, headers or {})


NOT_FOUND = refusal(404, "Not Found")
_TOO_LONG = refusal(422, "Body is too long (maximum is 65536 characters)")
ROUTES = []


def route(verb, template, permission):
    """`template` is the operation's path in GitHub's description."""

    def register(handler):
        pattern = re.sub(r"{(path|basehead)}", "(.+)", template)
        pattern = re.sub(r"{\w+}", "([^/]+)", pattern)
        ROUTES.append((verb, re.compile(pattern), template, permission, handler))
        return handler

    return register


def _page(github, request, items, show, key=None):
    size = min(100, int(request.query.get("per_page", 30)))
    number = int(request.query.get("page", 1))
    shown = [show(item) for item in items[(number - 1) * size : number * size]]
    headers = {}
    if number * size < len(items):
        query = urlencode(request.query | {"page": number + 1})
        following = f"{github.api_url}/repositories/{HOME.id}{request.path}?{query}"
        headers["Link"] = f'<{following}>; rel="next"'
    return Reply(200, {"total_count": len(items), key: shown} if key else shown, headers)


def _passes(request, **values):
    """Whether an item with these values passes the request's filters."""
    return all(request.query.get(name, value) == value for name, value in values.items())


def graphql(github, body):
    """GraphQL answers 200 to a query that fails, too."""
    if "viewer" in body["query"]:
        return Reply(200, {"data": {"viewer": {"login": github.login}}})
    for comment in github.comments:
        if replies.comment(comment)["node_id"] == body["variables"]["id"]:
            return Reply(200, {"data": {"node": replies.comment_node(comment)}})
    return Reply(200, {"data": {"node": None}, "errors": [{"type": "NOT_FOUND"}]})


@route("GET", "", "contents: read")
def _repository(github, _):
    return Reply(200, replies.full_repository(github.default_branch))


@route("GET", "/commits", "contents: read")
def _commits(github, request):
    return _page(github, request, github.ancestors(request.query["sha"]), replies.commit)


@route("GET", "/compare/{basehead}", "contents: read")
def _compare(github, _, basehead):
    base, head = map(github.ancestors, basehead.split("..."))
    in_base = {commit.sha for commit in base}
    merge_base = next(commit for commit in head if commit.sha in in_base)
    return Reply(200, replies.comparison(base[0], merge_base))


@route("GET", "/contents/{path}", "contents: read")
def _contents(github, request, path):
    commit = github.ancestors(request.query["ref"])[0]
    return Reply(200, replies.content(path, commit.files[path]))


@route("GET", "/actions/artifacts", "actions: read")
def _artifacts(github, request):
    listed = []
    for artifact in github.artifacts.values():
        if artifact.listed and _passes(request, name=artifact.name):
            listed.append(artifact)
    order = "created" if github.order == "time" else "id"
    listed.sort(key=lambda artifact: getattr(artifact, order), reverse=True)
    if github.order == "shuffled":
        random.Random(0).shuffle(listed)
    return _page(github, request, listed, replies.artifact, "artifacts")


@route("GET", "/actions/artifacts/{artifact_id}/{archive_format}", "actions: read")
def _download(github, request, identifier, _):
    artifact = github.artifacts[int(identifier)]
    if request.accept == "application/octet-stream":
        return refusal(415, "Unsupported 'Accept' header")
    if artifact.expired:
        return refusal(410, "Artifact has expired")
    return Reply(302, None, {"Location": github.sign(artifact)})


@route("GET", "/actions/runs", "actions: read")
def _runs(github, request, workflow=""):
    listed = []
    for run in reversed(github.runs.values()):
        is_wanted = _passes(request, head_sha=run.sha, branch=run.branch)
        is_hidden = github.stale_runs and "branch" in request.query
        if is_wanted and run.workflow.endswith(workflow) and not is_hidden:
            listed.append(run)
    return _page(github, request, listed, replies.run, "workflow_runs")


@route("GET", "/actions/workflows/{workflow_id}/runs", "actions: read")
def _workflow_runs(github, request, file_name):
    return _runs(github, request, f"/{file_name}")


@route("GET", "/actions/runs/{run_id}", "actions: read")
def _run(github, _, identifier):
    return Reply(200, replies.run(github.runs[int(identifier)]))


@route("GET", "/actions/runs/{run_id}/artifacts", "actions: read")
def _run_artifacts(github, request, identifier):
    listed = [found for found in github.artifacts.values() if found.run.id == int(identifier)]
    return _page(github, request, listed, replies.artifact, "artifacts")


@route("GET", "/collaborators/{username}/permission", "contents: read")
def _permission(github, _, login):
    return Reply(200, replies.permission(github.collaborators.get(login, "read")))


@route("GET", "/pulls", "pull-requests: read")
def _pulls(github, request):
    listed = []
    for pull in github.pulls.values():
        if _passes(request, head=f"{pull.repository.owner}:{pull.branch}"):
            listed.append(pull)
    return _page(github, request, listed, replies.pull)


@route("GET", "/pulls/{pull_number}", "pull-requests: read")
def _pull(github, _, number):
    return Reply(200, replies.pull(github.pulls[int(number)]))


@route("GET", "/pulls/{pull_number}/files", "pull-requests: read")
def _files(github, request, number):
    return _page(github, request, github.pulls[int(number)].changed, replies.changed_file)


@route("GET", "/issues/{issue_number}/comments", "pull-requests: read")
def _comments(github, request, number):
    listed = [comment for comment in github.comments if comment.number == int(number)]
    return _page(github, request, listed, replies.comment)


@route("POST", "/issues/{issue_number}/comments", "pull-requests: write")
def _create_comment(github, request, number):
    pull = github.pulls[int(number)]
    if pull.locked:
        return refusal(403, "Unable to create comment because issue is locked.")
    if len(request.body["body"]) > _LONGEST_COMMENT:
        return _TOO_LONG
    return Reply(201, replies.comment(github.comment(pull, github.login, request.body["body"])))


def _comment(github, identifier):
    return {comment.id: comment for comment in github.comments}[int(identifier)]


@route("PATCH", "/issues/comments/{comment_id}", "pull-requests: write")
def _edit_comment(github, request, identifier):
    comment = _comment(github, identifier)
    if len(request.body["body"]) > _LONGEST_COMMENT:
        return _TOO_LONG
    comment.body = request.body["body"]
    comment.edited = True
    return Reply(200, replies.comment(comment))


@route("DELETE", "/issues/comments/{comment_id}", "pull-requests: write")
def _delete_comment(github, _, identifier):
    github.comments.remove(_comment(github, identifier))
    return Reply(204)


@route("POST", "/statuses/{sha}", "statuses: write")
def _set_status(github, request, sha):
    text = request.body["description"]
    if len(text) > 140 or max(map(ord, text)) > 0xFFFF:
        return refusal(422, "Validation Failed")
    github.statuses.append(request.body | {"sha": sha})
    return Reply(201, replies.status(request.body))
