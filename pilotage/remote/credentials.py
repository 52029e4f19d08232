"""What Pilotage may present to which address. A project's files never name a credential: its address selects it."""

import base64
import re
import ssl
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

_DEFAULT_PORTS = {"http": 80, "https": 443, "oci": 443, "ssh": 22}
_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def is_header(name: str, value: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(name)) and value.isascii() and value.isprintable()


@dataclass(frozen=True)
class Location:
    """An address reduced to what credentials are matched by. `port` is None for the scheme's own."""

    scheme: str
    host: str
    port: int | None
    steps: tuple[str, ...]

    @classmethod
    def of(cls, address: str) -> Self:
        """Raise ValueError for text that is no address. The scheme may be left out."""
        parts = urlsplit(address if "://" in address else f"//{address}")
        host = (parts.hostname or "").removesuffix(".")
        port = None if parts.port == _DEFAULT_PORTS.get(parts.scheme or "https") else parts.port
        steps = tuple(step for step in re.split(r"[/\\]", unquote(parts.path).removesuffix(".git")) if step)
        return cls(parts.scheme, _DOCKER_HUB[0] if host in _DOCKER_HUB else host, port, steps)

    def holds(self, other: "Location") -> bool:
        """A path that climbs could leave this one on the server, so it lies only within a whole host."""
        climbs = bool(self.steps) and any(step.startswith("..") for step in other.steps)
        is_below = other.steps[: len(self.steps)] == self.steps and not climbs
        return (self.host, self.port) == (other.host, other.port) and is_below


class Credential(BaseModel):
    """It serves `address` and everything below it, such as `github.com/acme` or `registry.example.com:5000`."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)

    name: str = ""
    address: str
    username: str = ""
    password: str = Field(default="", repr=False, description="A password or a token.")
    headers: dict[str, str] = Field(default={}, repr=False, description="For archives and chart repositories.")
    ssh_key: str = Field(default="", repr=False)
    known_hosts: str = ""
    authority: str = Field(default="", description="The PEM of a private certificate authority.")
    token_host: str = Field(default="", description="Where a registry hands out its tokens, if on another host.")

    @field_validator("address", "token_host")
    @classmethod
    def _is_address(cls, address: str) -> str:
        try:
            is_whole = Location.of(address).host and not re.search(r"[\s@?#*]", address) and address.isprintable()
        except ValueError:
            is_whole = False
        if address and not is_whole:
            raise ValueError("must look like host, host:port or host/path, with no user, query or wildcard")
        return address

    @field_validator("username", "password")
    @classmethod
    def _has_no_nul(cls, text: str) -> str:
        if "\0" in text:
            raise ValueError("must hold no NUL character")
        return text.strip()

    @field_validator("headers")
    @classmethod
    def _are_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(is_header(name, value) for name, value in headers.items()):
            raise ValueError("must be HTTP headers: a name with no space, and a value of plain ASCII on one line")
        return headers

    @field_validator("ssh_key", "known_hosts", "authority")
    @classmethod
    def _as_a_file(cls, text: str) -> str:
        """OpenSSH refuses a key that has CRLF, or lacks its last line break."""
        return "".join(f"{line.strip()}\n" for line in text.lstrip("\ufeff").strip().splitlines())

    @field_validator("authority")
    @classmethod
    def _is_certificate(cls, pem: str) -> str:
        try:
            if pem:
                ssl.create_default_context(cadata=pem)
        except (ssl.SSLError, TypeError):
            raise ValueError("must be a certificate in PEM form, from -----BEGIN CERTIFICATE-----") from None
        return pem

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not self.address:
            raise ValueError("needs an address")
        if self.ssh_key and "PRIVATE KEY-----" not in self.ssh_key:
            raise ValueError("needs the private SSH key, from -----BEGIN, and not the public one")
        if self.ssh_key and not self.known_hosts:
            raise ValueError("needs known_hosts beside its SSH key: the lines that `ssh-keyscan HOST` prints")
        if not (self.password or self.headers or self.ssh_key or self.authority):
            raise ValueError("needs a password or token, headers, an SSH key or a certificate authority")
        return self

    @property
    def location(self) -> Location:
        return Location.of(self.address)

    def basic(self, default_username: str = "") -> str:
        """The value of an Authorization header."""
        return "Basic " + base64.b64encode(f"{self.username or default_username}:{self.password}".encode()).decode()
