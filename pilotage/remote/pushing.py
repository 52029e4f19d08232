"""Writing to one repository of an OCI registry."""

from typing import Any

import httpx

from pilotage.remote.registry import MAX_MANIFEST_BYTES, Registry, digest_of
from pilotage.remote.web import Answer, RemoteError, parse_url


class Pusher(Registry):
    rights = "pull,push"

    def put_blob(self, content: bytes, media_type: str) -> dict[str, Any]:
        """Upload it unless the repository has it, and return how a manifest describes it."""
        digest = digest_of(content)
        if self._ask("HEAD", f"blobs/{digest}").status != 200:
            started = self._accepted(self._ask("POST", "blobs/uploads/", b""))
            if "Location" not in started.headers:
                raise RemoteError(f"{started.host} did not say where to upload. Check that it is a registry.")
            place = parse_url(started.headers["Location"], started.url)
            # The registry's own query may be signed, so it is not encoded again.
            query = b"&".join(filter(None, (place.query, f"digest={digest}".encode())))
            self._accepted(self._ask("PUT", place.copy_with(query=query), content))
        return {"mediaType": media_type, "digest": digest, "size": len(content)}

    def put_manifest(self, tag: str, content: bytes, media_type: str) -> None:
        self._accepted(self._ask("PUT", self._manifest_path(tag), content, media_type))

    def _ask(
        self, method: str, path: str | httpx.URL, body: bytes | None = None, kind: str = "application/octet-stream"
    ) -> Answer:
        with self.open(path, method=method, headers={"Content-Type": kind} if body else {}, body=body) as answer:
            answer.read(MAX_MANIFEST_BYTES)
        return answer

    def _accepted(self, answer: Answer) -> Answer:
        if answer.status not in (201, 202):
            raise RemoteError(
                f"{answer.host} answered {answer.status} to a push to {self.repository}. Check that the repository "
                "exists, takes OCI artifacts, has room, and lets its tags be replaced."
            )
        return answer
