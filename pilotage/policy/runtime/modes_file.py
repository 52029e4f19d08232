"""The modes and exceptions that a file holds now, as Kubernetes replaces a mounted ConfigMap in place."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import orjson

from pilotage.errors import PilotageError
from pilotage.policy.modes import Modes

log = logging.getLogger(__name__)

LOOK_SECONDS = 0.5


class ModesFile:
    """With no file, every policy is enforced."""

    def __init__(self, path: Path | None, capabilities: Collection[str]) -> None:
        self._path, self._capabilities = path, capabilities
        self._seen = path.read_bytes() if path else b"{}"
        self.current = self._parsed()

    async def follow(self) -> None:
        while self._path:
            await asyncio.sleep(LOOK_SECONDS)
            with suppress(OSError):
                if (contents := self._path.read_bytes()) != self._seen:
                    self._seen = contents
                    self._renew()

    def _renew(self) -> None:
        try:
            self.current = self._parsed()
        except PilotageError as error:
            log.warning("%s The last modes stay in use.", error)
        else:
            log.info("Took up new modes")

    def _parsed(self) -> Modes:
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            data = orjson.loads(self._seen)
            modes = Modes.from_json(data)
            if data.keys() <= {"modes", "exceptions"} and all(each.expires.tzinfo for each in modes.waivers):
                named = {*modes.by_policy, *(each.policy for each in modes.waivers)}
                for name in sorted(named.difference(self._capabilities)):
                    log.warning("%s names %s, which is no capability of this module.", self._path, name)
                return modes
        raise PilotageError(
            f"{self._path} does not hold modes. It takes JSON with `modes`, each enforce, warn, audit or off, "
            "and `exceptions`, each with a policy, kind, namespace, name and `expires` with a time zone."
        )
