"""Asking registries whether images are signed, for the rule that demands it."""

from pilotage.errors import PilotageError
from pilotage.remote.images import Repository, split_image
from pilotage.remote.registry import Registry
from pilotage.remote.web import Web
from pilotage.sources import cosign


class Signatures:
    """Each image is asked about once for each key."""

    def __init__(self, web: Web) -> None:
        self._web = web
        self._causes: dict[tuple[str, str], str] = {}

    def __call__(self, image: str, pem: str) -> str:
        """Return why an image does not count as signed, or nothing if it does."""
        if (image, pem) not in self._causes:
            self._causes[image, pem] = self._verify(image, pem)
        return self._causes[image, pem]

    def _verify(self, image: str, pem: str) -> str:
        try:
            registry, parts = Registry(self._web, Repository.of(image)), split_image(image)
            cosign.verify(registry, parts.digest or registry.digest(parts.tag or "latest"), pem)
        except PilotageError as error:
            return str(error)
        return ""
