"""What hosted registries do and crane's does not: tokens, passwords, links to further pages, ETags and quotas."""

import base64
import json
import re

from pilotage.remote.registry import digest_of
from tests.support.web import Site

OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
OCI_INDEX = "application/vnd.oci.image.index.v1+json"

_ROUTE = re.compile(r"/v2/(.+)/(tags|manifests|blobs)/([^/]+)")


def basic(username, password):
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


class FakeRegistry(Site):
    """Tags are listed in the order of their pushes, as on GHCR.

    `scheme` is "", "Basic" or "Bearer". With a `login`, which is an Authorization header, everything is private.
    """

    def __init__(self, tls=None, *, scheme="", login=None, page_size=None, etags=False):
        super().__init__(tls)
        self.scheme, self.login, self.page_size, self.etags = scheme, login, page_size, etags
        self.realm, self.service = f"{self.url}/token", "fake"
        self.tags, self.contents, self.tokens = {}, {}, {}
        self.pulls_left = None
        self.gives_digests = True

    def add(self, path, *tags):
        """List tags that have no manifest, and return the image's name."""
        self.tags.setdefault(path, {}).update(dict.fromkeys(tags))
        return f"{self.host}/{path}"

    def store(self, content):
        body = json.dumps(content).encode()
        self.contents[digest_of(body)] = body
        return digest_of(body)

    def push(self, path, tag, media_type=OCI_MANIFEST, **fields):
        digest = self.store({"schemaVersion": 2, "mediaType": media_type, "tag": tag, **fields})
        self.tags.setdefault(path, {})[tag] = digest
        return digest

    def asked(self, part, method="GET"):
        return [request for request in self.requests if part in request.path and request.method == method]

    def error(self, status, message):
        return status, {"errors": [{"code": message, "message": message}]}

    def answer(self, request):
        if request.path in self.pages:
            return super().answer(request)
        if not (route := _ROUTE.fullmatch(request.path)):
            return self.token(request)
        path, kind, reference = route.groups()
        if not self._admits(request.headers.get("Authorization"), path):
            challenge = f'{self.scheme} realm="{self.realm}",service="{self.service}",scope="repository:{path}:pull"'
            return *self.error(401, "UNAUTHORIZED"), {"WWW-Authenticate": challenge}
        if path not in self.tags:
            return self.error(404, "NAME_UNKNOWN")
        return self.list_tags(request, path) if kind == "tags" else self._content(request, path, kind, reference)

    def token(self, request):
        given = request.headers.get("Authorization")
        if (given and given != self.login) or request.query.get("service") != self.service:
            return self.error(401, "UNAUTHORIZED")
        token = f"token-{len(self.requests)}"
        self.tokens[f"Bearer {token}"] = request.query["scope"] if given == self.login else ""
        return 200, {"token": token, "expires_in": 300}

    def list_tags(self, request, path):
        tags, asked = list(self.tags[path]), int(request.query.get("n", 0))
        if asked > 1000:
            return self.error(405, "UNSUPPORTED")
        start = tags.index(request.query["last"]) + 1 if "last" in request.query else 0
        size = min(filter(None, (asked, self.page_size)), default=len(tags))
        page = tags[start : start + size]
        body = json.dumps({"name": path, "tags": page or None}).encode()
        headers = {"ETag": f'"{digest_of(body)}"'} if self.etags else {}
        if self.etags and request.headers.get("If-None-Match") == headers["ETag"]:
            return 304, b"", headers
        if start + size < len(tags):
            headers["Link"] = f'</v2/{path}/tags/list?last={page[-1]}&n={size}>; rel="next"'
        return 200, body, headers

    def _admits(self, given, path):
        if self.scheme == "Bearer":
            return self.tokens.get(given) == f"repository:{path}:pull"
        return not self.scheme or given == self.login

    def _content(self, request, path, kind, reference):
        digest = self.tags[path].get(reference, reference)
        body = self.contents.get(digest)
        if not body or (kind == "manifests" and json.loads(body)["mediaType"] not in request.headers["Accept"]):
            return self.error(404, "MANIFEST_UNKNOWN")
        headers = {"Docker-Content-Digest": digest} if self.gives_digests else {}
        if self.pulls_left is not None and kind == "manifests":
            self.pulls_left -= request.method == "GET"
            headers["ratelimit-remaining"] = f"{self.pulls_left};w=21600"
        return 200, body, headers
