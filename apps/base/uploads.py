"""Uploads hold Secrets and kubeconfigs, so they stay in memory, where Django would put a large one in a file."""

from typing import IO

from django.core.exceptions import RequestDataTooBig
from django.core.files.uploadhandler import MemoryFileUploadHandler

from pilotage.sources.limits import MAX_ARCHIVE_BYTES, MIB

MAX_UPLOAD_BYTES = MAX_ARCHIVE_BYTES + MIB


class InMemoryUploads(MemoryFileUploadHandler):
    def handle_raw_input(
        self,
        input_data: IO[bytes],
        META: dict[str, str],  # noqa: N803  # Django's name for it.
        content_length: int,
        boundary: str,
        encoding: str | None = None,
    ) -> None:
        if content_length > MAX_UPLOAD_BYTES:
            raise RequestDataTooBig
        # Files from someone who has not signed in are passed over, and cost no memory.
        self.activated = self.request is not None and self.request.user.is_authenticated
