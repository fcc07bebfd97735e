"""The fake's records as GitHub's JSON. Each function takes the fake and one record."""

import zlib
from functools import cache
from urllib.parse import quote

from support.git import FIRST_COMMIT_DATE, moment
from support.github.records import BOT, REACTIONS, Pull

USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions"
REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "
    "downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels "
    "languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn "
    "tags teams trees"
)
REPOSITORY_COUNTS = (
    "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers "
    "watchers_count"
)
REPOSITORY_FEATURES = "archived disabled fork has_discussions has_downloads has_pages has_projects has_wiki"


def stamp(time):
    return time and moment(time).isoformat(timespec="seconds").replace("+00:00", "Z")


def links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def api_url(github, path=""):
    return f"{github.url}/repos/{github.full_name}{path}"


def web_url(github, path=""):
    return f"{github.url}/{github.full_name}{path}"


def identity(number, url, html_url=None):
    return {"id": number, "node_id": f"N_{number}", "url": url} | ({"html_url": html_url} if html_url else {})


def times(record):
    return {"created_at": stamp(record.created_at), "updated_at": stamp(record.updated_at)}


def _authored(github, record):
    association = github.association(record.author)
    return {"user": user(github, record.author), "body": record.body, "author_association": association}


def user(github, login):
    return login and dict(_user(github.url, login))


@cache
def _user(server, login):
    url, number = f"{server}/users/{quote(login)}", 41898282 if login == BOT else zlib.crc32(login.encode())
    return {
        **identity(number, url, f"{server}/{quote(login)}"),
        **links(url, USER_LINKS),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User",
        "gravatar_id": "",
        "site_admin": False,
    }


def profile(github, login):
    return {
        **user(github, login),
        **dict.fromkeys(["bio", "blog", "company", "email", "hireable", "location", "name"]),
        **dict.fromkeys(["followers", "following", "public_gists", "public_repos"], 0),
        **dict.fromkeys(["created_at", "updated_at"], FIRST_COMMIT_DATE),
        "user_view_type": "public",
    }


def repository(github):
    return {
        **identity(1, api_url(github), web_url(github)),
        **links(api_url(github), REPOSITORY_LINKS),
        **dict.fromkeys(REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(REPOSITORY_FEATURES.split(), False),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["created_at", "updated_at"], FIRST_COMMIT_DATE),
        "pushed_at": stamp(github.now()),
        "name": github.name,
        "full_name": github.full_name,
        "owner": user(github, github.owner) | {"type": github.owner_type},
        "private": github.private,
        "visibility": "private" if github.private else "public",
        "clone_url": github.clone_url,
        "default_branch": github.default_branch,
        "has_issues": github.has_issues,
    }


def label(github, name):
    return {
        **identity(zlib.crc32(name.encode()), api_url(github, f"/labels/{quote(name)}")),
        **dict.fromkeys(["archived_at", "archived_by"]),
        "name": name,
        "description": "",
        "color": "ededed",
        "default": False,
    }


def _page_of(github, record):
    return web_url(github, f"/{'pull' if isinstance(record, Pull) else 'issues'}/{record.number}")


def _issue_or_pull(github, record, url):
    assignees = [user(github, login) for login in record.assignees]
    return {
        **identity(record.id, url, _page_of(github, record)),
        **_authored(github, record),
        **times(record),
        "number": record.number,
        "title": record.title,
        "state": record.state,
        "locked": record.locked,
        "labels": [label(github, name) for name in record.labels],
        "assignee": assignees[0] if assignees else None,
        "assignees": assignees,
        "milestone": None,
        "closed_at": stamp(record.closed_at),
        "comments_url": api_url(github, f"/issues/{record.number}/comments"),
    }


def _pull_links(github, record):
    page = _page_of(github, record)
    url = api_url(github, f"/pulls/{record.number}")
    return {"url": url, "html_url": page, "diff_url": f"{page}.diff", "patch_url": f"{page}.patch"}


def issue(github, record):
    url = api_url(github, f"/issues/{record.number}")
    payload = {
        **_issue_or_pull(github, record, url),
        **links(url, "events labels"),
        "repository_url": api_url(github),
        "comments": len(record.comments),
        "state_reason": record.state_reason,
        "closed_by": user(github, record.closed_by),
        "reactions": _reactions(record, url),
    }
    if isinstance(record, Pull):
        payload["draft"] = record.draft
        payload["pull_request"] = _pull_links(github, record) | {"merged_at": stamp(record.merged_at)}
    return payload


def event(github, record):
    return {
        **identity(record.id, api_url(github, f"/issues/events/{record.id}")),
        **dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"]),
        **({"label": {"name": record.label, "color": "ededed"}} if record.label else {}),
        **({"assignee": user(github, record.assignee)} if record.assignee else {}),
        **({"assigner": user(github, record.actor)} if record.assignee else {}),
        **({"rename": record.rename} if record.rename else {}),
        **({"lock_reason": None} if record.event == "locked" else {}),
        "event": record.event,
        "actor": user(github, record.actor),
        "created_at": stamp(record.created_at),
    }


def reaction(github, record):
    fields = {"id": record.id, "node_id": f"N_{record.id}", "created_at": stamp(record.created_at)}
    return fields | {"user": user(github, record.author), "content": record.content}


def _reactions(record, url):
    contents = [each.content for each in record.reactions]
    return {"url": f"{url}/reactions", "total_count": len(contents)} | {
        each: contents.count(each) for each in REACTIONS
    }


def comment(github, record):
    page = f"{_page_of(github, github.numbered[record.number])}#issuecomment-{record.id}"
    return {
        **identity(record.id, api_url(github, f"/issues/comments/{record.id}"), page),
        **_authored(github, record),
        **times(record),
        "issue_url": api_url(github, f"/issues/{record.number}"),
        "reactions": _reactions(record, api_url(github, f"/issues/comments/{record.id}")),
    }


def _side(github, branch, sha, fork=None):
    owner, home = fork or github.owner, repository(github)
    if fork:
        home |= {"id": 2, "full_name": f"{fork}/{github.name}", "owner": user(github, fork), "fork": True}
    return {"label": f"{owner}:{branch}", "ref": branch, "sha": sha, "repo": home, "user": user(github, owner)}


def listed_pull(github, record):
    url = api_url(github, f"/pulls/{record.number}")
    relations = ["comments", "commits", "html", "issue", "review_comment", "review_comments", "self", "statuses"]
    return {
        **_issue_or_pull(github, record, url),
        **_pull_links(github, record),
        **links(url, "commits review_comment review_comments statuses"),
        "_links": {name: {"href": url} for name in relations},
        "issue_url": api_url(github, f"/issues/{record.number}"),
        "head": _side(github, record.head, record.head_sha, record.fork),
        "base": _side(github, record.base, record.base_sha),
        "draft": record.draft,
        "merged_at": stamp(record.merged_at),
        "merge_commit_sha": record.merge_commit_sha,
        "auto_merge": None,
    }


def pull(github, record):
    changes = github.git.changes(record.base_sha, record.head_sha)
    return {
        **listed_pull(github, record),
        "additions": sum(added for _, _, added, _ in changes),
        "deletions": sum(removed for _, _, _, removed in changes),
        "changed_files": len(changes),
        "commits": len(github.git.log(f"{record.base_sha}..{record.head_sha}")),
        "comments": len(record.comments),
        "review_comments": len(record.review_comments),
        "merged": bool(record.merged_at),
        "merged_by": user(github, record.closed_by if record.merged_at else None),
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def review(github, record, parent):
    page, url = f"{_page_of(github, parent)}#pullrequestreview-{record.id}", api_url(github, f"/pulls/{parent.number}")
    return {
        **_authored(github, record),
        "id": record.id,
        "node_id": f"N_{record.id}",
        "html_url": page,
        "pull_request_url": url,
        "_links": {"html": {"href": page}, "pull_request": {"href": url}},
        "state": record.state,
        "commit_id": record.commit_id,
        "submitted_at": stamp(record.created_at),
    }


def review_comment(github, record):
    parent, url = github.numbered[record.number], api_url(github, f"/pulls/comments/{record.id}")
    page, pull_url = f"{_page_of(github, parent)}#discussion_r{record.id}", api_url(github, f"/pulls/{record.number}")
    return {
        **identity(record.id, url, page),
        **_authored(github, record),
        **times(record),
        **dict.fromkeys(["commit_id", "original_commit_id"], record.commit_id),
        "pull_request_url": pull_url,
        "pull_request_review_id": record.review_id,
        "_links": {"self": {"href": url}, "html": {"href": page}, "pull_request": {"href": pull_url}},
        **({"line": record.line, "position": record.line} if record.line else {}),
        **({"in_reply_to_id": record.in_reply_to} if record.in_reply_to else {}),
        **dict.fromkeys(["original_line", "original_position"], record.line or 1),
        "reactions": _reactions(record, url),
        "path": record.path,
        "diff_hunk": "@@ -1 +1 @@",
    }


def changed_file(github, change):
    path, status, added, removed = change
    return {
        **dict.fromkeys(["blob_url", "contents_url", "raw_url"], api_url(github, f"/contents/{quote(path)}")),
        "sha": None,
        "filename": path,
        "status": status,
        "additions": added,
        "deletions": removed,
        "changes": added + removed,
    }


def commit(github, record):
    def signed(name, address, date):
        return {"name": name, "email": address, "date": stamp(date)}

    def account(name, address, date):
        # GitHub goes by the address alone, and trusts the id in front of a no-reply address.
        if not address.endswith("@users.noreply.github.com"):
            return None
        return user(github, BOT if address.startswith("41898282+") else address.split("@")[0].split("+")[-1])

    url = api_url(github, f"/commits/{record.sha}")
    return {
        "sha": record.sha,
        "node_id": f"C_{record.sha}",
        "url": url,
        "html_url": web_url(github, f"/commit/{record.sha}"),
        "comments_url": f"{url}/comments",
        "author": account(*record.author),
        "committer": account(*record.committer),
        "parents": [{"sha": sha, "url": api_url(github, f"/commits/{sha}")} for sha in record.parents],
        "commit": {
            "url": api_url(github, f"/git/commits/{record.sha}"),
            "author": signed(*record.author),
            "committer": signed(*record.committer),
            "message": record.message,
            "comment_count": 0,
            "tree": {"sha": record.tree, "url": api_url(github, f"/git/trees/{record.tree}")},
        },
    }
