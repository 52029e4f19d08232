"""A 1Password service account, which only the official SDK can speak for."""

import asyncio
import base64
import binascii
import functools
from collections.abc import Awaitable
from importlib.metadata import version
from typing import Any

from pilotage.objects import dig
from pilotage.outbound import OutboundError, addresses_of, split_url
from pilotage.secrets.connectors.onepassword.items import Entry, Named
from pilotage.secrets.documents import load_json
from pilotage.secrets.references import UnavailableError

TIMEOUT_SECONDS = 30
REST_SECONDS = 3600


class ServiceAccount:
    """Whole items are read, not references, so that many fields of one item cost one request."""

    def __init__(self, token: str) -> None:
        self._token = token

    def close(self) -> None:
        if client := vars(self).pop("_client", None):
            client._finalizer()  # The SDK has no close, and would keep each session until the process ends.

    def vaults(self) -> list[Named]:
        return [Named(each.id, each.title) for each in _wait(self._client.vaults.list(), "list vaults")]

    def items(self, vault: str) -> list[Named]:
        return [Named(each.id, each.title) for each in _wait(self._client.items.list(vault), "list items")]

    def entries(self, vault: str, item: str) -> list[Entry]:
        content = _wait(self._client.items.get(vault, item), "read an item")
        sections = {each.id: Named(each.id, each.title) for each in content.sections}
        entries = [Entry("notesPlain", "notesPlain", text=content.notes)]
        for each in content.fields:
            text = None if each.field_type == "Unsupported" else each.value
            otp = each.details.content.code if each.details and each.details.type == "Otp" else None
            entries.append(Entry(each.id, each.title, sections.get(each.section_id), text, otp))
        files = [(each.attributes, sections.get(each.section_id)) for each in content.files]
        for file, section in [*files, (content.document, None)] if content.document else files:
            entries.append(
                Entry(file.id, file.name, section, download=functools.partial(self._file, vault, item, file))
            )
        return entries

    def _file(self, vault: str, item: str, file: Any) -> bytes:
        return bytes(_wait(self._client.items.files.read(vault, item, file), "read a file"))

    @functools.cached_property
    def _client(self) -> Any:
        try:
            from onepassword.client import Client
        except ImportError:
            raise UnavailableError(
                "A service account needs 1Password's SDK. Install `pilotage[onepassword]`."
            ) from None
        try:
            addresses_of(self._host())
        except OutboundError as error:
            raise UnavailableError(f"1Password is unavailable. {error}") from None
        return _wait(Client.authenticate(self._token, "Pilotage", version("pilotage")), "sign in")

    def _host(self) -> str:
        """The SDK calls the address that the token carries."""
        try:
            address = dig(load_json(base64.urlsafe_b64decode(self._token.removeprefix("ops_") + "==")), "signInAddress")
        except binascii.Error:
            address = None
        if not isinstance(address, str):
            raise UnavailableError("The service account's token is not whole. Paste it again.")
        return split_url(address if "://" in address else f"https://{address}").hostname or ""


def _wait(call: Awaitable[Any], purpose: str) -> Any:
    from onepassword.errors import RateLimitExceededException

    try:
        return asyncio.run(asyncio.wait_for(call, TIMEOUT_SECONDS))
    except RateLimitExceededException:
        raise UnavailableError(
            "1Password's hourly or daily allowance is used up. Wait for it, and refresh less often.", REST_SECONDS
        ) from None
    except TimeoutError:
        raise UnavailableError("1Password did not answer in time. Check the server's network.") from None
    except Exception:  # The SDK raises plain exceptions, whose text may quote what it was sent.
        raise UnavailableError(
            f"1Password did not let the service account {purpose}. Check that its token is valid and may read the "
            "vault, and that the server can reach 1Password."
        ) from None
