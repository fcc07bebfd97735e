"""Git LFS: the batch API and the basic transfer. Objects lie where git-lfs keeps them in a bare repository."""

import hashlib
import json

from support.github.routing import Reply

MEDIA_TYPE = {"Content-Type": "application/vnd.git-lfs+json"}


def object_path(github, oid):
    return github.git.path / "lfs" / "objects" / oid[:2] / oid[2:4] / oid


def is_upload(request, endpoint):
    if endpoint == "info/lfs/objects/batch":
        return json.loads(request.body)["operation"] == "upload"
    return request.method == "PUT" or endpoint == "info/lfs/locks/verify"


def answer_lfs(github, request, endpoint, headers):
    name = endpoint.rpartition("/")[2]
    if name == "verify":
        return Reply(200, {"ours": [], "theirs": []}, dict(MEDIA_TYPE))
    if name == "batch":
        action, wanted = json.loads(request.body)["operation"], json.loads(request.body)["objects"]
        folder = f"{headers['X-Forwarded-Proto']}://{headers['Host']}{request.path.removesuffix('batch')}"
        login = {"Authorization": headers["Authorization"]} if headers["Authorization"] else {}
        objects = [_offer(github, each, action, {"href": folder + each["oid"], "header": login}) for each in wanted]
        return Reply(200, {"transfer": "basic", "objects": objects}, dict(MEDIA_TYPE))
    path = object_path(github, name)
    if request.method == "GET" and path.exists():
        return Reply(200, headers={"Content-Type": "application/octet-stream"}, content=path.read_bytes())
    if request.method == "PUT" and hashlib.sha256(request.body).hexdigest() == name:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(request.body)
        return Reply(200)
    return Reply(404 if request.method == "GET" else 422, {"message": "No such object"}, dict(MEDIA_TYPE))


def _offer(github, wanted, action, link):
    offer = {"oid": wanted["oid"], "size": wanted["size"]}
    if object_path(github, wanted["oid"]).exists() == (action == "download"):
        return offer | {"authenticated": True, "actions": {action: link}}
    if action == "download":
        return offer | {"error": {"code": 404, "message": "Object does not exist on the server"}}
    return offer
