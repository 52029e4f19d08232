"""Where a secret is, and what reading it can give. Nothing here holds a value."""

import hashlib
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from pilotage.errors import PilotageError
from pilotage.objects import canonical
from pilotage.secrets.patterns import in_words

SecretValue = bytes | dict[str, bytes]
"""One value, or a flat map of them."""

MAX_ADDRESS_LENGTH = 2048


class SecretError(PilotageError):
    """A secret cannot be mapped, read or made into a Secret."""


class MissingSecretError(SecretError):
    """The store answered, and said that there is no such secret. Only this lets a default be used."""


class MissingPathError(MissingSecretError):
    """Not only the key is missing, but all that would hold it."""


class StoreError(SecretError):
    """The store is down, sealed, throttled or refusing. `retry_after` is how many seconds it asked us to wait."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnavailableError(StoreError):
    """Nothing at all can be read from the store now, so no other path is tried."""


Outcome = SecretValue | SecretError


class Data(BaseModel):
    """Settings that are stored in snapshots and files."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


D = TypeVar("D", bound=BaseModel)


def parse(model: type[D], given: object, subject: str, context: object = None) -> D:
    """Validate settings. The error names each field at fault, and quotes nothing that was given."""
    try:
        return model.model_validate(given, context=context)
    except ValidationError as error:
        faults = (": ".join(filter(None, (".".join(map(str, each["loc"])), cause_of(each)))) for each in error.errors())
        raise SecretError(f"{subject}: {'; '.join(faults)}.") from None


def cause_of(fault: Mapping[str, Any]) -> str:
    """One of a ValidationError's faults, to follow its field's name."""
    if fault["type"] == "string_pattern_mismatch":
        return in_words(fault["ctx"]["pattern"])
    return str(fault["msg"]).removeprefix("Value error, ")


def _printable(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise ValueError("must have no control character")
    return text


def _stays_below(path: str) -> str:
    if {".", ".."} & set(path.split("/")):
        raise ValueError("must have no . or .. between its slashes")
    return path


Text = Annotated[str, Field(max_length=MAX_ADDRESS_LENGTH), AfterValidator(_printable)]
StorePath = Annotated[Text, AfterValidator(_stays_below)]


class Address(Data):
    """A place in a store. Each connector says what its paths and keys are; with no key, all of the path is meant."""

    path: StorePath = ""
    key: Text = ""
    version: Text = ""
    ciphertext: str = Field(default="", repr=False)
    """A value that a manifest carries encrypted, with what is needed to decrypt it."""

    def __str__(self) -> str:
        return "#".join(filter(None, (self.path, self.key))) + (f"@{self.version}" if self.version else "")


class Reference(Data):
    """An address, and its store: the connector of that name or, with no name, one of that type."""

    address: Address
    connector: str = ""
    type: str = ""
    default: str | None = Field(default=None, repr=False)
    must_exist: bool = Field(default=False, exclude_if=lambda given: not given)
    """The default stands in only for a key, never for its whole path."""

    @property
    def id(self) -> str:
        """A short name for it. A default may be a secret, so this is stored only encrypted, or keyed again."""
        address = self.address
        parts = [
            self.connector,
            self.type,
            address.path,
            address.key,
            address.version,
            address.ciphertext,
            self.default,
            *([True] if self.must_exist else []),
        ]
        return hashlib.sha256(canonical(parts)).hexdigest()[:32]

    def __str__(self) -> str:
        return f"{self.connector or self.type}:{self.address}"
