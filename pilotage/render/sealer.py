"""Sealing an object as it is rendered: a field that needs a secret gets a placeholder, and a recipe for later."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from pilotage.objects import IDENTITY, SECRET, FieldPath, Manifest, group_kind, texts_in
from pilotage.render.checks import field_error
from pilotage.secrets import sops
from pilotage.secrets.client_secrets import Encoding
from pilotage.secrets.masking import MASK
from pilotage.secrets.recipe import SecretRecipe
from pilotage.secrets.references import Data, Reference
from pilotage.secrets.sealing import SEAL, Shown, placeholder

# The server tells a list's items apart by these, and copies them into managedFields and its messages.
_LIST_KEYS = {"name", "mountPath", "devicePath", "ip", "topologyKey"}


class TextRecipe(Data):
    """How to make one field: its text before substitution, and the variables in it."""

    source: str = Field(repr=False)
    declared: tuple[str, ...] | None = None
    """With `substitute: declared`, the names that are replaced."""
    plain: dict[str, str] = {}
    sensitive: dict[str, str] = Field(default={}, repr=False)
    references: dict[str, Reference] = {}
    form: Literal["text", "bytes", "base64"] = "text"
    """In a Secret, `stringData` takes any bytes, and `data` takes base64."""
    encodings: dict[str, Encoding] = {}
    """For an identity provider's file, how each client secret is written."""

    @property
    def secrets(self) -> list[str]:
        return sorted([*self.sensitive, *self.references])


class Sealer:
    """Gathers the sealed fields of one object."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._recipes: dict[str, Any] = {}
        self._fields: dict[str, Shown] = {}

    def field(self, path: FieldPath, recipe: TextRecipe, shown: str) -> str:
        """Return the placeholder for a field."""
        if is_shown_always(path):
            raise self.refusal(path, recipe.secrets)
        if group_kind(self._manifest) == SECRET and path[0] in ("data", "stringData"):
            recipe = recipe.model_copy(update={"form": "bytes" if path[0] == "stringData" else "base64"})
        name = placeholder(len(self._fields))
        self._recipes[name], self._fields[name] = recipe.model_dump(mode="json", exclude_defaults=True), Shown(shown)
        return name

    def refusal(self, path: FieldPath, secrets: list[str]) -> Exception:
        return field_error(
            self._manifest,
            path,
            f"{' and '.join(secrets)} is secret, and names and keys are shown in every plan. Use a plain variable.",
        )

    def encrypted_fields(self) -> None:
        """Seal what SOPS has encrypted, so that it is decrypted only on its way to the cluster."""
        manifest = self._manifest
        if not isinstance(metadata := manifest.get("sops"), dict):
            return
        del manifest["sops"]
        for node, path in list(_encrypted(manifest, ())):
            if path in IDENTITY:
                problem = "this is encrypted. Encrypt only the values: `sops --encrypted-regex '^(data|stringData)$'`."
                raise field_error(manifest, path, problem)
            keys = tuple(step for step in path if isinstance(step, str))
            name = re.sub(r"^(?=\d|$)|\W", "_", keys[-1], flags=re.ASCII)  # Messages call it by its key.
            references = {name: sops.inline_reference(metadata, keys, node[path[-1]])}
            node[path[-1]] = self.field(path, TextRecipe(source=f"${{{name}}}", references=references), MASK)

    def finish(self) -> None:
        if SEAL in self._manifest:
            raise field_error(self._manifest, (SEAL,), "this key is Pilotage's own. Remove it.")
        if self._fields:
            if sum(text in self._fields for _, text in texts_in(self._manifest)) > len(self._fields):
                raise field_error(self._manifest, (), f"text such as {placeholder(0)} is Pilotage's own. Change it.")
            self._manifest[SEAL] = {"fields": self._fields, "texts": self._recipes}


def is_shown_always(path: FieldPath) -> bool:
    """Whether a field names an object or a list's item, and so cannot be masked."""
    names_item = len(path) > 2 and isinstance(path[-2], int) and path[-1] in _LIST_KEYS
    return path in IDENTITY or path[:2] == ("metadata", "finalizers") or names_item


def sealed_secret(recipe: SecretRecipe) -> Manifest:
    """Return the Secret that a recipe makes, with the keys that are known before any value is."""
    metadata: Manifest = {"name": recipe.name, "namespace": recipe.namespace}
    if recipe.annotations:
        metadata["annotations"] = dict(recipe.annotations)
    data = {key: placeholder(number) for number, key in enumerate(recipe.known_keys)}
    seal = {"fields": dict.fromkeys(data.values(), Shown(MASK)), "secret": recipe.model_dump(mode="json")}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": recipe.type, "data": data, SEAL: seal}


def _encrypted(node: Any, path: FieldPath) -> Iterator[tuple[Any, FieldPath]]:
    for step, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from _encrypted(value, (*path, step))
        elif isinstance(value, str) and sops.is_encrypted(value):
            yield node, (*path, step)
