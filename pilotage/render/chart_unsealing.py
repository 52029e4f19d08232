"""The sealed fields of a chart's objects, made by running helm with the real secrets. Its output stays in memory.

A random field is made once. Its pinned manifest keeps it under a key that is derived from where it stands, its steady
parts and, if it uses any, the secrets. So it lasts until one of those changes, and is no use without the stores.
"""

import base64
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import re2
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from pilotage.charts.errors import ChartError, ValuesError
from pilotage.charts.shelf import Shelf
from pilotage.objects import Manifest, canonical, dig, group_kind
from pilotage.render import chart_output
from pilotage.render.chart_recipe import ChartRecipe, ChartRun, Slot
from pilotage.render.chart_sealing import place_of
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.references import SecretError
from pilotage.secrets.sealing import SEAL, without_seal

# The time may be in a chart's output, and then two renders differ when a second ends between them.
ATTEMPTS = 3

_TEMPLATE = re2.compile(r"[\w./-]+/templates/[\w./-]+")


class Past(NamedTuple):
    """What an object has been: the sealed manifests that were applied to it, and itself."""

    manifests: Iterable[Manifest] = ()
    live: Manifest | None = None


NO_PAST = Past()


class ChartUnsealer:
    def __init__(self, keys: Keyring, shelf: Shelf) -> None:
        self._keys, self._shelf = keys, shelf
        self._lock = threading.Lock()
        self._outputs: dict[bytes, list[Manifest] | SecretError] = {}

    def load(self, run: ChartRun) -> None:
        """Get the chart now, so that the rest needs no store. A failure is raised when the chart is used."""
        with suppress(ChartError):
            self._shelf.get(run.subject, run.version)

    def make(
        self, manifest: Manifest, recipe: ChartRecipe, secrets: Mapping[str, str], past: Past
    ) -> tuple[dict[str, str], dict[str, str]]:
        """Return the text of each placeholder, and what the seal is to keep. `secrets` has the sealed values' texts."""
        earlier = [each for each in (*past.manifests, manifest) if SEAL in each]
        known = {name: text for each in earlier for name, text in each[SEAL].get("kept", {}).items()}
        running = {} if known else dict(_beside(without_seal(manifest), past.live))
        texts, kept = {}, {}
        for name, slot in recipe.slots.items():
            if slot.steady is None:
                texts[name] = self._real(recipe.run, secrets, slot)
                continue
            basis = canonical([slot.path[1:], slot.steady, sorted(secrets.values()) if slot.uses_secrets else []])
            label = self._keys.fingerprint(b"random name:" + basis)
            cipher = AESSIV(bytes.fromhex(self._keys.fingerprint(b"random key:" + basis)))
            if label in known:
                texts[name] = cipher.decrypt(base64.b64decode(known[label]), None)[1:].decode()
            elif name in running and _fits(running[name], slot, manifest):
                texts[name] = running[name]
            else:
                texts[name] = self._real(recipe.run, secrets, slot)
            kept[label] = base64.b64encode(cipher.encrypt(f" {texts[name]}".encode(), None)).decode()
        return texts, kept

    def _real(self, run: ChartRun, secrets: Mapping[str, str], slot: Slot) -> str:
        """One run serves all of a release's objects, so that a certificate and its authority belong together."""
        key = canonical(run.model_dump(mode="json"))
        with self._lock:
            if key not in self._outputs:
                try:
                    self._outputs[key] = self._render(run, secrets)
                except SecretError as error:
                    self._outputs[key] = error
        if isinstance(objects := self._outputs[key], SecretError):
            raise objects
        text: str = dig(objects, *slot.path)
        return text

    def _render(self, run: ChartRun, secrets: Mapping[str, str]) -> list[Manifest]:
        try:
            package = self._shelf.get(run.subject, run.version)
            for _ in range(ATTEMPTS):
                planned = chart_output.run(package, run.release, run.values_standing_in(), checks_schema=False).objects
                objects = self._with_secrets(run, secrets) if run.texts else planned
                unforeseen = [
                    path
                    for path in dict.fromkeys((*chart_output.differences(planned, objects), *run.varying))
                    if path not in run.varying or not isinstance(dig(objects, *path), str)
                ]
                if not unforeseen:
                    return objects
        except ChartError as error:
            raise SecretError(str(error)) from None
        raise SecretError(
            f"With the real value of {', '.join(run.secrets) or 'its variables'}, the chart changes "
            f"{place_of(planned, unforeseen[0])} in a way that cannot be masked. It may leave a value unquoted, or "
            "test it. Give it another value, or have the chart read an existing Secret."
        )

    def _with_secrets(self, run: ChartRun, secrets: Mapping[str, str]) -> list[Manifest]:
        """helm's own words are never passed on, as they may quote a secret in any form."""
        package = self._shelf.get(run.subject, run.version)
        try:
            return chart_output.run(package, run.release, run.values_with(secrets)).objects
        except ValuesError:
            cause = "breaks the chart's schema"
        except ChartError as error:
            named = (each.partition("/")[2] for each in _TEMPLATE.findall(str(error)))
            file = next((each for each in named if each in package.files), "")
            cause = f"makes the chart fail{f' in {file}' if file else ''}"
        raise SecretError(f"The value of the secret {' or '.join(run.secrets)} {cause}. Correct it in its store.")


def _beside(wanted: Any, live: Any) -> Iterator[tuple[str, str]]:
    """Pair each text of a manifest with the live object's in its place. Items that have names are matched by them."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            yield from _beside(value, dig(live, key))
    elif isinstance(wanted, list) and isinstance(live, list):
        by_name = {str(name): item for item in live if (name := dig(item, "name"))}
        for index, item in enumerate(wanted):
            yield from _beside(item, by_name.get(str(name)) if (name := dig(item, "name")) else dig(live, index))
    elif isinstance(wanted, str) and isinstance(live, str) and live:
        yield wanted, live


def _fits(text: str, slot: Slot, manifest: Manifest) -> bool:
    """Whether a value that Pilotage did not make can stay. Nothing tells which secret went into one that uses any."""
    if slot.uses_secrets:
        return False
    is_encoded = group_kind(manifest) == ("", "Secret") and slot.path[1] == "data"
    plain = base64.b64decode(text).decode(errors="replace") if is_encoded else text
    return all(part in plain for part in slot.steady or ())
