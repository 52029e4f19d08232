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
from pilotage.objects import FieldPath, Manifest, canonical, dig
from pilotage.project.problems import dotted
from pilotage.render import chart_output
from pilotage.render.chart_recipe import ChartRecipe, ChartRun, Slot
from pilotage.render.chart_sealing import place_of
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.references import SecretError
from pilotage.secrets.sealing import SEAL, without_seal

# The time may be in a chart's output, and then two renders differ when a second ends between them.
ATTEMPTS = 3

_SHORTEST_SHARED = 8
_TEMPLATE = re2.compile(r"[\w./-]+/templates/[\w./-]+")


class Past(NamedTuple):
    """What an object has been: the sealed manifests that were applied to it, and itself."""

    manifests: Iterable[Manifest] = ()
    live: Manifest | None = None


NO_PAST = Past()


class Made(NamedTuple):
    """The text of each placeholder, and what the seal is to keep."""

    texts: dict[str, str]
    kept: dict[str, str]
    warnings: list[str]


class ChartUnsealer:
    def __init__(self, keys: Keyring, shelf: Shelf) -> None:
        self._keys, self._shelf = keys, shelf
        self._lock = threading.Lock()
        self._outputs: dict[bytes, list[Manifest] | SecretError] = {}
        self._staying: dict[bytes, dict[FieldPath, str]] = {}

    def load(self, run: ChartRun) -> None:
        """Get the chart now, so that the rest needs no store. A failure is raised when the chart is used."""
        with suppress(ChartError):
            self._shelf.get(run.subject, run.version)

    def recall(self, manifest: Manifest, recipe: ChartRecipe, secrets: Mapping[str, str], past: Past) -> dict[str, str]:
        """Return the random fields that stay as they were. Any that is made later agrees with them where it can."""
        earlier = [each for each in (*past.manifests, manifest) if SEAL in each]
        known = {name: text for each in earlier for name, text in each[SEAL].get("kept", {}).items()}
        had = {label.partition(":")[0] for label in known}
        running = dict(_beside(without_seal(manifest), past.live))
        texts = {}
        for name, slot in recipe.random_slots.items():
            label, cipher = self._lock_of(slot, secrets)
            if label in known:
                texts[name] = cipher.decrypt(base64.b64decode(known[label]), None)[1:].decode()
            elif label.partition(":")[0] not in had and name in running and _fits(running[name], slot, manifest):
                texts[name] = running[name]
        self._staying.setdefault(recipe.run.key, {}).update((recipe.slots[name].path, texts[name]) for name in texts)
        return texts

    def make(self, manifest: Manifest, recipe: ChartRecipe, secrets: Mapping[str, str], past: Past) -> Made:
        """`secrets` has the texts of the sealed values."""
        made = Made(self.recall(manifest, recipe, secrets, past), {}, [])
        staying = self._staying[recipe.run.key]
        if recipe.run.texts:  # The real values must give the same objects, even where no field takes them.
            self._real(recipe.run, secrets)
        for name in recipe.slots.keys() - made.texts.keys():
            slot, objects = recipe.slots[name], self._real(recipe.run, secrets)
            made.texts[name] = _agreeing(objects, slot.path, staying)
            if slot.steady is not None and (past.live or staying):
                made.warnings.append(
                    f"{dotted(slot.path[1:])} is random in its chart, and is made anew. If it must match the "
                    "release's data or its other certificates, set it in the values."
                )
        for name, slot in recipe.random_slots.items():
            label, cipher = self._lock_of(slot, secrets)
            # The cipher takes no empty text.
            made.kept[label] = base64.b64encode(cipher.encrypt(f" {made.texts[name]}".encode(), None)).decode()
        return made._replace(warnings=sorted(made.warnings))

    def _lock_of(self, slot: Slot, secrets: Mapping[str, str]) -> tuple[str, AESSIV]:
        """Return the label under which a random field is kept, which starts with its place's, and its cipher."""
        basis = canonical(
            [slot.place, slot.follows, slot.steady, sorted(secrets.values()) if slot.uses_secrets else []]
        )
        label, key = (self._keys.fingerprint(purpose + basis) for purpose in (b"random name:", b"random key:"))
        return f"{self._keys.fingerprint(b'random place:' + canonical(slot.place))}:{label}", AESSIV(bytes.fromhex(key))

    def _real(self, run: ChartRun, secrets: Mapping[str, str]) -> list[Manifest]:
        """One run serves all of a release's objects, so that a certificate and its authority belong together."""
        with self._lock:
            if run.key not in self._outputs:
                try:
                    self._outputs[run.key] = self._render(run, secrets)
                except SecretError as error:
                    self._outputs[run.key] = error
        if isinstance(objects := self._outputs[run.key], SecretError):
            raise objects
        return objects

    def _render(self, run: ChartRun, secrets: Mapping[str, str]) -> list[Manifest]:
        try:
            package = self._shelf.get(run.subject, run.version)
            for _ in range(ATTEMPTS):
                planned = chart_output.run(package, run.release, run.values_standing_in(), checks_schema=False).objects
                objects, again = (self._with_secrets(run, secrets) if run.texts else planned for _ in range(2))
                unforeseen = [
                    path
                    for path in dict.fromkeys((*chart_output.differences(planned, objects), *run.varying))
                    if path not in run.varying or not isinstance(dig(objects, *path), str)
                ]
                unforeseen += (path for path in chart_output.differences(objects, again) if path not in run.random)
                if not unforeseen:
                    return objects
        except ChartError as error:
            raise SecretError(str(error)) from None
        raise SecretError(
            f"With the real value of {', '.join(run.secrets) or 'its variables'}, the chart changes "
            f"{place_of(planned, unforeseen[0])} in a way that cannot be planned. It may leave the value unquoted, "
            "parse it, or make one up in place of an empty one. Give it another value, or have the chart read an "
            "existing Secret."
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


def _agreeing(objects: list[Manifest], path: FieldPath, staying: Mapping[FieldPath, str]) -> str:
    """Return a field of a new render, with each random value that stays in place of the one that this render made."""
    new = chart_output.plain_text(objects, path)
    swaps: dict[str, str] = {}
    for place, text in staying.items():
        fresh, kept = chart_output.plain_text(objects, place), chart_output.decoded(dig(objects, place[0]), place, text)
        swaps |= {fresh: kept, _encoded(fresh): _encoded(kept), dig(objects, *place): text}
        with suppress(ValueError):  # A webhook's caBundle is encoded, though it is in no Secret.
            swaps[base64.b64decode(fresh, validate=True).decode()] = base64.b64decode(kept, validate=True).decode()
    agreed = new
    for fresh in sorted((each for each in swaps if len(each) >= _SHORTEST_SHARED), key=len, reverse=True):
        agreed = agreed.replace(fresh, swaps[fresh])
    text = dig(objects, *path)
    return text if agreed == new else agreed if text == new else _encoded(agreed)


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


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
    plain = chart_output.decoded(manifest, slot.path, text)
    return all(part in plain for part in slot.steady or ())
