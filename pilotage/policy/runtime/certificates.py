"""Serving with whichever certificate the files hold now, as Kubernetes replaces a mounted Secret in place."""

import asyncio
import logging
import ssl
from contextlib import suppress
from pathlib import Path

from pilotage.errors import PilotageError

log = logging.getLogger(__name__)

LOOK_SECONDS = 1


class Certificates:
    """`context` is for the listener. It hands each connection on to a context with the newest pair that was whole."""

    def __init__(self, certificate: Path, key: Path) -> None:
        self._paths = certificate, key
        try:
            self._seen = self._contents()
            self.context, self._current = self._load(), self._load()
        except OSError:
            raise PilotageError(
                f"{certificate} and {key} are not a certificate and its key, in PEM form and with no passphrase."
            ) from None
        self.context.sni_callback = self._choose

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            with suppress(OSError):
                if (contents := self._contents()) != self._seen:
                    self._seen = contents
                    self._renew()

    def _renew(self) -> None:
        try:
            self._current = self._load()
        except OSError:
            log.warning("The certificate and its key have changed, and are no pair. The last pair stays in use.")
        else:
            log.info("Took up a new certificate")

    def _choose(self, connection: ssl.SSLObject | ssl.SSLSocket, _name: str | None, _context: object) -> None:
        connection.context = self._current

    def _contents(self) -> list[bytes]:
        return [path.read_bytes() for path in self._paths]

    def _load(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*self._paths, password="")
        return context
