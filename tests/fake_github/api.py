"""The REST operations that the action uses, with GitHub's refusals."""

import random
import re
from typing import NamedTuple
from urllib.parse import urlencode

from tests.fake_github import replies
from tests.fake_github.world import HOME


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
ROUTES = []


def route(verb, template, permission):
    """`template` is the operation's path in GitHub's description."""

    def register(handler):
        pattern = re.sub(
            r"{(\w+)}",
            lambda found: "(.+)" if found[1] in ("path", "basehead") else r"(\w+)",
            template,
        )
        ROUTES.append((verb, re.compile(pattern), template, permission, handler))
        return handler

    return register


def _page(github, request, items, show, key=None):
    size, number = (
        min(100, int(request.query.get("per_page", 30))),
        int(request.query.get("page", 1)),
    )
    shown = [show(own) for own in items[(number - 1) * size : number * size]]
    following = f"{github.api_url}/repositories/{HOME.id}{request.path}?"
    following += urlencode(request.query | {"page": number + 1})
    link = {"Link": f'<{following}>; rel="next"'} if number * size < len(items) else {}
    return Reply(200, {"total_count": len(items), key: shown} if key else shown, link)


@route("GET", "/commits", "contents: read")
def _commits(github, request):
    return _page(github, request, github.ancestors(request.query["sha"]), replies.commit)


@route("GET", "/compare/{basehead}", "contents: read")
def _compare(github, _, basehead):
    base, head = map(github.ancestors, basehead.split("..."))
    shared = {own.sha for own in base}
    return Reply(200, replies.comparison(base[0], next(own for own in head if own.sha in shared)))


@route("GET", "/contents/{path}", "contents: read")
def _contents(github, request, path):
    return Reply(200, replies.content(path, github.ancestors(request.query["ref"])[0].files[path]))


@route("GET", "/actions/artifacts", "actions: read")
def _artifacts(github, request):
    listed = [
        own
        for own in github.artifacts.values()
        if own.listed and request.query.get("name", own.name) == own.name
    ]
    listed.sort(key=lambda own: -own.id)
    if github.shuffled:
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
def _runs(github, request):
    runs = [own for own in github.runs.values() if own.sha == request.query["head_sha"]]
    return _page(github, request, runs[::-1], replies.run, "workflow_runs")


@route("GET", "/actions/runs/{run_id}", "actions: read")
def _run(github, _, identifier):
    return Reply(200, replies.run(github.runs[int(identifier)]))


@route("GET", "/actions/runs/{run_id}/artifacts", "actions: read")
def _run_artifacts(github, request, identifier):
    listed = [own for own in github.artifacts.values() if own.run.id == int(identifier)]
    return _page(github, request, listed, replies.artifact, "artifacts")


@route("GET", "/pulls", "pull-requests: read")
def _pulls(github, request):
    listed = [
        own
        for own in github.pulls.values()
        if f"{own.repository.owner}:{own.branch}" == request.query["head"]
    ]
    return _page(github, request, listed, replies.pull)


@route("GET", "/pulls/{pull_number}", "pull-requests: read")
def _pull(github, _, number):
    return Reply(200, replies.pull(github.pulls[int(number)]))


@route("GET", "/pulls/{pull_number}/files", "pull-requests: read")
def _files(github, request, number):
    return _page(github, request, github.pulls[int(number)].changed, replies.changed_file)


@route("GET", "/issues/{issue_number}/comments", "pull-requests: read")
def _comments(github, request, number):
    return _page(
        github,
        request,
        [own for own in github.comments if own.number == int(number)],
        replies.comment,
    )


def _too_long(request):
    """The stricter of the two readings of GitHub's limit."""
    return len(request.body["body"]) > 65_536 and refusal(
        422, "Body is too long (maximum is 65536 characters)"
    )


@route("POST", "/issues/{issue_number}/comments", "pull-requests: write")
def _create_comment(github, request, number):
    pull = github.pulls[int(number)]
    if pull.locked:
        return refusal(403, "Unable to create comment because issue is locked.")
    return _too_long(request) or Reply(
        201, replies.comment(github.comment(pull, github.login, request.body["body"]))
    )


def _comment(github, identifier):
    return {own.id: own for own in github.comments}[int(identifier)]


@route("PATCH", "/issues/comments/{comment_id}", "pull-requests: write")
def _edit_comment(github, request, identifier):
    comment = _comment(github, identifier)
    if refused := _too_long(request):
        return refused
    comment.body = request.body["body"]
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
