"""The names of images and other artifacts in a registry."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from pilotage.errors import PilotageError
from pilotage.outbound import OutboundError, split_url

DOCKER_HUB = "registry-1.docker.io"
TAG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,127}")
DIGEST = re.compile(r"sha256:[0-9a-f]{64}")

_HOST = re.compile(r"([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
_STEP = re.compile(r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*")
_MAX_LENGTH = 512


class ImageNameError(PilotageError):
    """Text that names no repository of a registry."""


class ImageParts(NamedTuple):
    """`name:tag@digest` as it is written. A part that is absent is empty."""

    name: str
    tag: str
    digest: str


def split_image(text: str) -> ImageParts:
    rest, _, digest = text.partition("@")
    name, colon, tag = rest.rpartition(":")
    return ImageParts(name, tag, digest) if colon and "/" not in tag else ImageParts(rest, "", digest)


def _is_host(host: str) -> bool:
    try:
        return bool(_HOST.fullmatch(host) and split_url(f"https://{host}"))
    except OutboundError:
        return False


@dataclass(frozen=True, order=True)
class Repository:
    host: str
    path: str

    @classmethod
    def of(cls, image: str) -> "Repository":
        """Take an image as a manifest names it. `oci://`, a tag and a digest are passed over."""
        if len(image) > _MAX_LENGTH or re.search(r"[?#]|@(?!sha[0-9]+:[^/@]*$)", image):
            raise ImageNameError("An image's name holds no user, password or query, and is short. Write host/path.")
        name = split_image(re.sub(r"^(oci|https?)://", "", image.strip()).rstrip("/")).name
        first, slash, rest = name.partition("/")
        has_host = slash and ("." in first or ":" in first or first == "localhost")
        host, path = (first.lower().removesuffix(":443"), rest) if has_host else (DOCKER_HUB, name)
        if host in ("docker.io", "index.docker.io", DOCKER_HUB):
            host, path = DOCKER_HUB, path if "/" in path else f"library/{path}"
        if not (_is_host(host) and all(_STEP.fullmatch(step) for step in path.split("/"))):
            raise ImageNameError(
                f"'{name}' is not the name of an image. Write it in lower case, such as redis or ghcr.io/acme/app."
            )
        return cls(host, path)

    def __str__(self) -> str:
        return f"{'docker.io' if self.host == DOCKER_HUB else self.host}/{self.path}"
