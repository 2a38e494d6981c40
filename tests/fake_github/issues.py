"""Issues, and the pull request that a commit merged."""

from dataclasses import dataclass

from tests.fake_github import replies
from tests.fake_github.api import Reply, _page, _passes, refusal, route

_LONGEST_TITLE = 256
_LONGEST_BODY = 65_536


@dataclass
class Issue:
    number: int
    author: str
    title: str
    body: str
    state: str = "open"
    is_pull: bool = False


def open_issue(github, author, title, body, **more):
    github.issues.append(Issue(next(github.ids), author, title, body, **more))
    return github.issues[-1]


def _shown(issue):
    shown = {
        **replies._common(issue.number, "comments events labels repository"),
        **replies._each("assignee closed_at milestone", None),
        **replies._each("created_at updated_at", replies._LONG_AGO),
        "html_url": f"{replies.WEB}/org/shop/issues/{issue.number}",
        "number": issue.number,
        "title": issue.title,
        "body": issue.body,
        "state": issue.state,
        "user": replies.user(issue.author),
        "locked": False,
        "labels": [],
        "comments": 0,
    }
    if issue.is_pull:
        shown["pull_request"] = replies._each("url html_url diff_url patch_url", replies.WEB)
    return shown


def _is_too_long(fields):
    return (
        len(fields.get("title", "")) > _LONGEST_TITLE or len(fields.get("body", "")) > _LONGEST_BODY
    )


@route("GET", "/issues", "issues: read")
def _issues(github, request):
    listed = []
    for issue in reversed(github.issues):
        if _passes(request, state=issue.state, creator=issue.author):
            listed.append(issue)
    return _page(github, request, listed, _shown)


@route("POST", "/issues", "issues: write")
def _create(github, request):
    if not github.has_issues:
        return refusal(410, "Issues are disabled for this repo")
    if _is_too_long(request.body):
        return refusal(422, "Validation Failed")
    return Reply(201, _shown(open_issue(github, github.login, **request.body)))


@route("PATCH", "/issues/{issue_number}", "issues: write")
def _edit(github, request, number):
    issue = {issue.number: issue for issue in github.issues}[int(number)]
    if _is_too_long(request.body):
        return refusal(422, "Validation Failed")
    for name in ("title", "body", "state"):
        setattr(issue, name, request.body.get(name, getattr(issue, name)))
    return Reply(200, _shown(issue))


@route("GET", "/commits/{commit_sha}/pulls", "pull-requests: read")
def _merged_by(github, request, sha):
    on_main = {commit.sha for commit in github.ancestors("main")}
    merged = [pull for pull in github.pulls.values() if pull.merge == sha and sha in on_main]

    def shown(pull):
        return replies.pull(pull) | {"state": "closed", "merged_at": replies._LONG_AGO}

    return _page(github, request, merged, shown)
