"""The world's objects as GitHub's API shows them, with every field that it requires."""

import base64

from tests.fake_github.world import HOME

WEB = "https://github.localhost"
_LONG_AGO = "2026-01-01T00:00:00Z"
_A_BIT_LATER = "2026-01-01T00:01:00Z"


def _each(names, value):
    return dict.fromkeys(names.split(), value)


def _common(identifier, links=""):
    """The action builds its addresses itself, so these need only be there."""
    return {
        "id": identifier,
        "node_id": "N",
        "url": WEB,
        **{f"{name}_url": WEB for name in links.split()},
    }


def _time(moment):
    return moment.isoformat().replace("+00:00", "Z")


def user(login):
    links = (
        "avatar events followers following gists html organizations received_events repos "
        "starred subscriptions"
    )
    kind = "Bot" if login.endswith("[bot]") else "User"
    return _common(7, links) | {
        "login": login,
        "type": kind,
        "gravatar_id": None,
        "site_admin": False,
    }


def repository(home):
    links = (
        "archive assignees blobs branches collaborators comments commits compare contents "
        "contributors deployments downloads events forks git_commits git_refs git_tags hooks html "
        "issue_comment issue_events issues keys labels languages merges milestones notifications "
        "pulls releases stargazers statuses subscribers subscription tags teams trees clone git "
        "mirror ssh svn"
    )
    return {
        **_common(home.id, links),
        **_each(
            "forks forks_count open_issues open_issues_count size stargazers_count watchers "
            "watchers_count",
            0,
        ),
        **_each(
            "private has_downloads has_issues has_projects has_wiki has_pages archived disabled",
            False,
        ),
        **_each("description homepage language license pushed_at created_at updated_at", None),
        "name": "shop",
        "full_name": f"{home.owner}/shop",
        "owner": user(home.owner),
        "fork": home != HOME,
        "default_branch": "main",
    }


def full_repository(default_branch):
    return {
        **repository(HOME),
        **_each("pushed_at created_at updated_at", _LONG_AGO),
        **_each("network_count subscribers_count", 0),
        "has_discussions": False,
        "default_branch": default_branch,
    }


def commit(stored):
    signature = {
        "name": "contributor",
        "email": "contributor@example.com",
        "date": _time(stored.date),
    }
    details = {
        "url": WEB,
        "message": "Change",
        "comment_count": 0,
        "tree": {"sha": stored.sha, "url": WEB},
    }
    return {
        **_each("url html_url comments_url", WEB),
        **_each("author committer", user("contributor")),
        "sha": stored.sha,
        "node_id": "N",
        "parents": [{"sha": sha, "url": WEB} for sha in stored.parents],
        "commit": details | _each("author committer", signature),
    }


def comparison(base, merge_base):
    return {
        **_each("url html_url permalink_url diff_url patch_url", WEB),
        **_each("ahead_by behind_by total_commits", 0),
        "base_commit": commit(base),
        "merge_base_commit": commit(merge_base),
        "status": "diverged",
        "commits": [],
    }


def content(path, text):
    return {
        **_each("url git_url html_url download_url", WEB),
        **_each("name path sha", path),
        "_links": _each("git html self", WEB),
        "type": "file",
        "size": len(text),
        "encoding": "base64",
        "content": base64.encodebytes(text.encode()).decode(),
    }


def artifact(stored):
    return {
        **_common(stored.id, "archive_download"),
        **_each("created_at updated_at expires_at", _time(stored.created)),
        "name": stored.name,
        "size_in_bytes": len(stored.data),
        "expired": stored.expired,
        "digest": stored.digest,
        "workflow_run": {
            "id": stored.run.id,
            "repository_id": HOME.id,
            "head_repository_id": stored.run.repository.id,
            "head_branch": stored.run.branch,
            "head_sha": stored.run.sha,
        },
    }


def run(stored):
    return {
        **_common(stored.id, "html jobs logs check_suite cancel rerun artifacts workflow"),
        **_each("created_at updated_at", _time(stored.created)),
        **_each("run_number workflow_id", 1),
        "display_title": "Change",
        "event": stored.event,
        "status": stored.status,
        "run_attempt": stored.attempt,
        "conclusion": stored.conclusion if stored.status == "completed" else None,
        "head_sha": stored.sha,
        "head_branch": stored.branch,
        "head_commit": None,
        "path": stored.workflow,
        "repository": repository(HOME),
        "head_repository": repository(stored.repository),
        "pull_requests": [],
    }


def pull(stored):
    def end(ref, sha, home):
        return {
            "label": ref,
            "ref": ref,
            "sha": sha,
            "repo": repository(home),
            "user": user(home.owner),
        }

    return {
        **_common(
            stored.number,
            "comments commits diff html issue patch review_comment review_comments statuses",
        ),
        **_each("assignee body closed_at merged_at milestone auto_merge mergeable merged_by", None),
        **_each("additions changed_files comments commits deletions review_comments", 0),
        **_each("merged maintainer_can_modify", False),
        **_each("created_at updated_at", _LONG_AGO),
        "_links": _each(
            "comments commits statuses html issue review_comments review_comment self",
            {"href": WEB},
        ),
        "number": stored.number,
        "title": "Change",
        "state": "open",
        "locked": stored.locked,
        "labels": [],
        "user": user(stored.author),
        "author_association": "CONTRIBUTOR",
        "mergeable_state": "clean",
        "merge_commit_sha": stored.merge,
        "head": end(stored.branch, stored.head, stored.repository),
        "base": end(stored.base, stored.base_sha, HOME),
    }


def changed_file(name):
    counts = _each("additions changes deletions", 1)
    return (
        counts
        | _each("blob_url contents_url raw_url", WEB)
        | {"filename": name, "sha": None, "status": "modified"}
    )


def comment(stored):
    return {
        **_common(stored.id, "issue"),
        "node_id": f"IC_{stored.id}",
        "created_at": _LONG_AGO,
        "updated_at": _A_BIT_LATER if stored.edited or stored.touched else _LONG_AGO,
        "html_url": f"{WEB}/org/shop/pull/{stored.number}#issuecomment-{stored.id}",
        "user": stored.author and user(stored.author),
        "body": stored.body,
        "minimized": {"reason": "outdated"} if stored.minimized else None,
    }


def comment_node(stored):
    return {"lastEditedAt": _A_BIT_LATER if stored.edited else None}


def status(fields):
    shown = {name: fields[name] for name in ("state", "description", "target_url", "context")}
    return (
        _common(1, "avatar") | _each("created_at updated_at", _LONG_AGO) | shown | {"creator": None}
    )


def permission(level):
    return {"permission": level, "role_name": level, "user": None}
