"""A 1Password Connect server."""

import functools
from typing import Any
from urllib.parse import quote

from pilotage.objects import dig
from pilotage.outbound import Reply
from pilotage.secrets.connectors.onepassword.items import Entry, Named
from pilotage.secrets.references import StoreError, UnavailableError
from pilotage.secrets.remote import Remote


class ConnectServer:
    """Lists are matched here and not by the server's filters, which heed case and cannot hold every name."""

    def __init__(self, url: str, token: str) -> None:
        self._remote = Remote("1Password Connect", url, {"Authorization": f"Bearer {token}"})

    def close(self) -> None:
        self._remote.close()

    def vaults(self) -> list[Named]:
        return self._named(self._remote.json(self._get()), "name")

    def items(self, vault: str) -> list[Named]:
        return self._named(self._remote.json(self._get(vault, "items")), "title")

    def entries(self, vault: str, item: str) -> list[Entry]:
        content = self._remote.json(self._get(vault, "items", item))
        if dig(content, "id") != item:
            raise self._remote.unexpected()
        fields, files = content.get("fields") or [], content.get("files") or []
        sections = {each.id: each for each in self._named(content.get("sections") or [], "label")}
        entries = []
        for named, field in zip(self._named(fields, "label"), fields, strict=True):
            section, text = sections.get(dig(field, "section", "id")), field.get("value") or ""
            entries.append(Entry(named.id, named.name, section, self._remote.expect(text, str), field.get("totp")))
        for named, file in zip(self._named(files, "name"), files, strict=True):
            download = functools.partial(self._file, vault, item, named.id, file.get("size"))
            entries.append(Entry(named.id, named.name, sections.get(dig(file, "section", "id")), download=download))
        return entries

    def _file(self, vault: str, item: str, file: str, size: int | None) -> bytes:
        body = self._get(vault, "items", item, "files", file, "content").body
        if size not in (None, len(body)):  # Any bytes may be a file, so only the size can tell it from a proxy's page.
            raise self._remote.unexpected()
        return body

    def _named(self, listed: Any, field: str) -> list[Named]:
        identifiers = self._remote.texts(listed, "id")
        return [Named(each, str(entry.get(field) or "")) for each, entry in zip(identifiers, listed, strict=True)]

    def _get(self, *steps: str) -> Reply:
        reply = self._remote.send("GET", "/".join(["/v1/vaults", *(quote(step, safe="") for step in steps)]))
        if reply.status == 200:
            return reply
        if dig(self._remote.json(reply), "status") != reply.status:
            raise self._remote.unexpected(reply.status)
        if reply.status == 401 or not steps:
            raise UnavailableError("1Password Connect refused the token. Make a new one, and set it on the connector.")
        raise StoreError(
            f"1Password Connect refused what it had listed (HTTP {reply.status}). Check that the token may read the "
            "vault, and try again."
        )
