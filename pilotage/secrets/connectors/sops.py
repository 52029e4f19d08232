"""Files of the project, and values in its manifests, that SOPS encrypted with age."""

import contextlib
import functools
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field, SecretStr, field_validator

from pilotage.secrets.connector import Connector, Settings
from pilotage.secrets.documents import attempt, keys_of, listing, pick, read_each, refuse_version
from pilotage.secrets.references import Address, Outcome, SecretValue, StoreError, UnavailableError
from pilotage.secrets.sops import INLINE_PATH, sealed_keys
from pilotage.secrets.sops_files import Unseal, decrypt_file, decrypt_value, parse_file


class SopsSettings(Settings):
    age_key: SecretStr = Field(
        title="age key",
        description="One or more lines that start with AGE-SECRET-KEY-1, as age-keygen writes them.",
        json_schema_extra={"multiline": True},
    )

    @field_validator("age_key")
    @classmethod
    def _holds_identities(cls, text: SecretStr) -> SecretStr:
        if not _identities(text):
            raise ValueError("holds no key. Paste the line that starts with AGE-SECRET-KEY-1")
        return text


class SopsConnector(Connector[SopsSettings]):
    name = "sops"
    title = "SOPS with age"
    path_holds = "map"
    settings_model = SopsSettings
    per_cluster = True
    address_help = (
        "The path is an encrypted file in the project, such as secrets/prod.enc.yaml. The key is a key in it, such as "
        "db.password, or empty for all keys."
    )

    def read(self, addresses: Collection[Address]) -> Mapping[Address, Outcome]:
        identities = _identities(self.settings.age_key)
        cached = functools.cache(lambda keys: _unseal(keys, identities))

        def unseal(keys: Sequence[str]) -> bytes:
            return cached(tuple(keys))

        inline = {each: attempt(_inline, each, unseal) for each in addresses if each.ciphertext}
        filed = [each for each in addresses if not each.ciphertext]
        return inline | read_each(filed, lambda path, version: self._document(path, version, unseal), pick)

    def names(self, path: str = "") -> list[Address]:
        if self.context.files is None:
            raise StoreError(
                "SOPS files belong to a project, so there is no list here. Type the file's path and a key."
            )
        if path and not path.endswith("/"):
            content = self._content(path)
            with _about(path):
                documents, metadata = parse_file(path, content)
                sealed_keys(metadata)
            return keys_of(_joined(documents), path)
        files = self.context.files.items()
        below = (name.removeprefix(path) for name, content in files if name.startswith(path) and b"ENC[AES" in content)
        return listing((path + "".join(name.partition("/")[:2]), "") for name in below)

    def check(self) -> str:
        recipients = ", ".join(str(each.to_public()) for each in _identities(self.settings.age_key))
        return f"The key opens what is encrypted for {recipients}."

    def _content(self, path: str) -> bytes:
        if self.context.files is None:
            raise UnavailableError("SOPS files are read from a cluster's project. Read this secret for a cluster.")
        if path not in self.context.files:
            raise StoreError(f"The project has no file `{path}`. Give its path from the project's root.")
        return self.context.files[path]

    def _document(self, path: str, version: str, unseal: Unseal) -> dict[str, Any]:
        refuse_version(version, "SOPS")
        content = self._content(path)
        with _about(path):
            return _joined(decrypt_file(path, content, unseal))


def _inline(address: Address, unseal: Unseal) -> SecretValue:
    with _about(address.key):
        if address.path != INLINE_PATH:
            raise StoreError(f"An encrypted value has the path `{INLINE_PATH}`. Correct the reference.")
        given = json.loads(address.ciphertext)
        value = decrypt_value(unseal(given["keys"]), given["path"], given["value"])
    return pick({address.key: value}, address)


def _joined(documents: list[dict[str, Any]]) -> dict[str, Any]:
    filled = [each for each in documents if each]  # sops makes a document of a last `---`.
    return filled[0] if len(filled) == 1 else {str(index): each for index, each in enumerate(filled)}


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise StoreError(f"SOPS cannot read `{subject}`. {error}") from None


def _identities(text: SecretStr) -> list[Any]:
    import pyrage

    lines = (line.partition("#")[0] for line in text.get_secret_value().removeprefix("\ufeff").splitlines())
    try:
        return [pyrage.x25519.Identity.from_str(word) for line in lines for word in line.split()]
    except pyrage.IdentityError:
        raise ValueError(
            "must hold only AGE-SECRET-KEY-1 keys: SSH, plug-in and post-quantum ones are not supported"
        ) from None


def _unseal(keys: Sequence[str], identities: list[Any]) -> bytes:
    import pyrage

    for sealed in keys:
        with contextlib.suppress(pyrage.DecryptError, OSError):
            return bytes(pyrage.decrypt(sealed.encode(), identities))
    raise StoreError(
        "It was not encrypted for the connector's age key. Add that key's recipient with `sops updatekeys`."
    )
