"""What the connectors that speak HTTP share: settings, and the answers that mean the same from every store."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, SecretStr

from pilotage.objects import dig
from pilotage.outbound import OutboundError, Reply, Server, split_url
from pilotage.secrets.documents import load_json
from pilotage.secrets.references import UnavailableError

USUAL_REST_SECONDS = 60
LONGEST_REST_SECONDS = 24 * 3600


def _url(text: str) -> str:
    text = text.strip().rstrip("/")
    try:
        return text and split_url(text) and text
    except OutboundError as error:
        raise ValueError(str(error).rstrip(".")) from None


def _token(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]*", text) or (secret and not text):
        raise ValueError("must be one word of ASCII. Paste it again")
    return SecretStr(text)


Url = Annotated[str, AfterValidator(_url)]
Token = Annotated[SecretStr, AfterValidator(_token)]


def quoted(path: str) -> str:
    return quote(path, safe="/")


class Remote:
    """One store. Nothing that it says is quoted, since a proxy or a plug-in may echo a credential or a value."""

    def __init__(self, title: str, url: str, headers: Mapping[str, str], authority: str = "") -> None:
        self.title, self.headers = title, dict(headers)
        self._url, self._authority = url, authority

    @cached_property
    def _server(self) -> Server:
        return Server(self._url, authority=self._authority)

    def close(self) -> None:
        if server := vars(self).pop("_server", None):
            server.close()

    def send(self, method: str, path: str, params: Mapping[str, str] | None = None, body: bytes | None = None) -> Reply:
        try:
            reply = self._server.request(method, path, headers=self.headers, params=params, body=body)
        except OutboundError as error:
            raise UnavailableError(f"{self.title} is unavailable. {error}") from None
        if reply.status == 429:
            asked = reply.headers.get("retry-after", "")
            rest = min(int(asked), LONGEST_REST_SECONDS) if re.fullmatch("[0-9]{1,9}", asked) else USUAL_REST_SECONDS
            raise UnavailableError(f"{self.title} is throttling requests. Try again in {rest} seconds.", rest)
        if 300 <= reply.status < 400:
            raise UnavailableError(
                f"{self.title} answered with a redirect, which credentials do not follow. Set the final URL."
            )
        return reply

    def json(self, reply: Reply) -> Any:
        """Return the JSON of an answer that is the store's own, and not a failure of the store."""
        if reply.status >= 500:
            raise UnavailableError(f"{self.title} is failing with HTTP {reply.status}. Check its health and its log.")
        if (content := load_json(reply.body)) is None:
            raise self.unexpected(reply.status)
        return content

    def unexpected(self, status: int = 200) -> UnavailableError:
        return UnavailableError(
            f"The answer (HTTP {status}) is not one that {self.title} gives. Check the URL, and any proxy before it."
        )

    def expect(self, value: Any, kind: type) -> Any:
        if not isinstance(value, kind):
            raise self.unexpected()
        return value

    def texts(self, items: Any, *path: str) -> list[str]:
        """Return the text at a path in each item of a list."""
        return [self.expect(dig(item, *path), str) for item in self.expect(items, list)]
