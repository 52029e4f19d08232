"""The values of sealed manifests, for one plan or one turn of an apply. They are held in memory and nowhere else."""

import base64
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from pilotage.charts.shelf import Shelf
from pilotage.objects import Manifest, canonical, dig
from pilotage.render.chart_recipe import ChartRecipe
from pilotage.render.chart_unsealing import NO_PAST, ChartUnsealer, Past
from pilotage.render.checks import is_base64
from pilotage.render.envsubst import SubstitutionError
from pilotage.render.sealer import TextRecipe
from pilotage.render.substitution import literal_text
from pilotage.secrets.client_secrets import encode
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.masking import MASK
from pilotage.secrets.recipe import SecretRecipe
from pilotage.secrets.references import Outcome, Reference, SecretError, SecretValue, UnavailableError
from pilotage.secrets.sealing import SEAL, Shown, Veil, fields_of, filled, is_pinned, is_sealed, pinned_placeholder

Read = Callable[[Collection[Reference]], Mapping[Reference, Outcome]]


class RotatedError(SecretError):
    """A store no longer has the value that a manifest was pinned to."""


@dataclass
class Pinned:
    manifest: Manifest
    warnings: tuple[str, ...] = ()


@dataclass
class _Made:
    """What a manifest's recipes give: each text by the placeholder that it replaces, or else a whole Secret's data."""

    texts: dict[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    data: dict[str, str] | None = field(default=None, repr=False)
    warnings: tuple[str, ...] = ()
    keys: dict[str, list[str]] = field(default_factory=dict)
    kept: dict[str, str] = field(default_factory=dict, repr=False)


def references_in(manifest: Manifest) -> list[tuple[str, Reference]]:
    """Return what a manifest reads from stores, each with the name of its secret or variable."""
    if recipe := _secret_recipe(manifest):
        return list(recipe.references.items())
    return list(dict.fromkeys(each for text in _text_recipes(manifest).values() for each in text.references.items()))


def keys_filled_by(manifest: Manifest) -> dict[str, list[str]]:
    """Return, for each secret of a pinned ConfigMap or Secret, the keys that hold it."""
    data = manifest["data"] if isinstance(manifest.get("data"), dict) else {}
    filled: dict[str, list[str]] = defaultdict(list, manifest[SEAL]["keys"])
    for name, variables in _variables_by_field(manifest).items():
        for variable in variables:
            filled[variable] += (key for key, value in data.items() if value == manifest[SEAL]["pinned"][name])
    return filled


def secret_names(manifest: Manifest) -> list[str]:
    """Return the secret variables that can be read from a manifest."""
    if (chart := ChartRecipe.of(manifest)) and not any(each.holds_secrets for each in chart.slots.values()):
        return []
    return sorted({name for text in _text_recipes(manifest).values() for name in text.secrets})


def fingerprint_of(keys: Keyring, value: SecretValue) -> str:
    if isinstance(value, bytes):
        return keys.fingerprint(b"value:" + value)
    return keys.fingerprint(b"map:" + canonical({key: each.hex() for key, each in value.items()}))


class Unsealer:
    """Only `load` calls a store. The rest may be called from any thread."""

    def __init__(self, keys: Keyring, read: Read, shelf: Shelf | None = None) -> None:
        self._keys, self._read = keys, read
        self._charts = ChartUnsealer(keys, shelf) if shelf else None
        self._outcomes: dict[Reference, Outcome] = {}
        self._texts: dict[str, str] = {}
        self.expiries: dict[Reference, datetime] = {}

    def learn(self, manifest: Manifest, live: Manifest | None) -> None:
        """Take from a live object the pinned values that it still has, so that no store is asked for them."""
        if live and is_pinned(manifest):
            self._texts |= Veil(self._keys, [manifest]).found_in(live)

    def load(self, manifests: Iterable[Manifest]) -> None:
        """Read, in one batch, what these manifests need. A failure is raised only when its value is asked for."""
        needy = [each for each in manifests if is_sealed(each) and not self._knows(each)]
        for chart in filter(None, map(ChartRecipe.of, needy)):
            self._chart_unsealer.load(chart.run)
        wanted = dict.fromkeys(reference for each in needy for _, reference in references_in(each))
        if unread := [each for each in wanted if each not in self._outcomes]:
            self._outcomes |= self._read(unread)

    def has_read(self, manifest: Manifest) -> bool:
        return all(isinstance(self._outcomes.get(each), bytes | dict) for _, each in references_in(manifest))

    def recall(self, manifest: Manifest, past: Past) -> None:
        """Note a chart's random values that stay, before any of its objects is pinned. `pin` raises any failure."""
        if not is_pinned(manifest) and (chart := ChartRecipe.of(manifest)):
            with suppress(SecretError):
                self._chart_unsealer.recall(manifest, chart, self._secrets_of(chart), past)

    def pin(self, manifest: Manifest, past: Past = NO_PAST) -> Pinned:
        """Bind a manifest to the values of this moment. One that is pinned already must still be able to have its."""
        if is_pinned(manifest):
            self.reveal(manifest)
            return Pinned(manifest)
        made, shown = self._make(manifest, past), fields_of(manifest)
        fields, names = {}, {}
        for old, (text, mark) in made.texts.items():
            names[old] = self._keep(text)
            fields[names[old]] = Shown(shown[old].text, mark)
        pinned = filled(manifest, names)
        if made.data is not None:
            pinned["data"] = {key: self._keep(text) for key, text in made.data.items()}
            fields = {name: Shown(MASK, name) for name in pinned["data"].values()}
        read = {each.id: fingerprint_of(self._keys, self._value(name, each)) for name, each in references_in(manifest)}
        seal = manifest[SEAL] | {"fields": fields, "pinned": names, "read": read, "keys": made.keys}
        return Pinned(pinned | {SEAL: seal | ({"kept": made.kept} if made.kept else {})}, made.warnings)

    def reveal(self, manifest: Manifest) -> Manifest:
        """Return a pinned manifest as the cluster is to get it."""
        if not is_sealed(manifest):
            return manifest
        if not self._knows(manifest):
            if changed := self.rotated_in(manifest):
                raise RotatedError(f"The secret {', '.join(changed)} has changed in its store. Make a new plan.")
            made = self._make(manifest)
            for text in (made.data or {}).values() or (text for text, _ in made.texts.values()):
                self._keep(text)
        if not self._knows(manifest):
            raise RotatedError("Its secrets no longer give what was planned. Make a new plan.")
        return filled(manifest, self._texts)

    def rotated_in(self, manifest: Manifest) -> list[str]:
        """Name the secrets whose stores now have another value than the manifest is pinned to."""
        if not is_sealed(manifest) or self._knows(manifest):
            return []
        return [
            name
            for name, each in references_in(manifest)
            if fingerprint_of(self._keys, self._value(name, each)) != manifest[SEAL]["read"][each.id]
        ]

    def values_in(self, manifest: Manifest) -> list[bytes]:
        """Return what is known of a manifest's secrets, to take out of what the cluster says of it."""
        values = [each.encode() for text in _text_recipes(manifest).values() for each in text.sensitive.values()]
        for _, reference in references_in(manifest):
            if not isinstance(value := self._outcomes.get(reference, {}), SecretError):
                values += [value] if isinstance(value, bytes) else value.values()
        return values + [self._texts[name].encode() for name in fields_of(manifest) if name in self._texts]

    def _knows(self, manifest: Manifest) -> bool:
        return is_pinned(manifest) and all(name in self._texts for name in manifest[SEAL]["fields"])

    def _keep(self, text: str) -> str:
        name = pinned_placeholder(self._keys, text)
        self._texts[name] = text
        return name

    def _value(self, name: str, reference: Reference) -> SecretValue:
        outcome = self._outcomes[reference]
        if isinstance(outcome, SecretError):
            kind = UnavailableError if isinstance(outcome, UnavailableError) else SecretError
            raise kind(f"The secret {name} cannot be read. {outcome}")
        return outcome

    def _make(self, manifest: Manifest, past: Past = NO_PAST) -> _Made:
        if recipe := _secret_recipe(manifest):
            built = recipe.build({each: self._value(name, each) for name, each in recipe.references.items()})
            self.expiries |= built.expiries
            data = {key: _encoded(value) for key, value in built.data.items()}
            return _Made(data=data, warnings=built.warnings, keys=built.keys)
        if chart := ChartRecipe.of(manifest):
            return self._of_chart(manifest, chart, past)
        return _Made(texts={name: self._text(each) for name, each in _text_recipes(manifest).items()})

    @property
    def _chart_unsealer(self) -> ChartUnsealer:
        assert self._charts, "A chart's objects can be unsealed only with a Shelf."
        return self._charts

    def _of_chart(self, manifest: Manifest, chart: ChartRecipe, past: Past) -> _Made:
        secrets = self._secrets_of(chart)
        texts, kept, warnings = self._chart_unsealer.make(manifest, chart, secrets, past)
        mark, shown = self._keys.fingerprint(canonical(secrets)), fields_of(manifest)
        # The mark of a field that is masked whole says whether that field has changed, whatever the cause.
        whole = {name for name, each in shown.items() if each.text == MASK}
        marked = {name: (text, self._keep(text) if name in whole else mark) for name, text in texts.items()}
        return _Made(marked, warnings=tuple(warnings), kept=kept)

    def _secrets_of(self, chart: ChartRecipe) -> dict[str, str]:
        return {name: self._text(each)[0] for name, each in chart.run.texts.items()}

    def _text(self, recipe: TextRecipe) -> tuple[str, str]:
        secrets = dict(recipe.sensitive)
        for name, reference in recipe.references.items():
            if not isinstance(value := self._value(name, reference), bytes):
                raise SecretError(f"The secret {name} holds several values. Name the key of the one that is meant.")
            secrets[name] = value.decode(errors="surrogateescape")
        names = " and ".join(recipe.secrets)
        try:
            encoded = {name: encode(self._keys, name, secrets[name], how) for name, how in recipe.encodings.items()}
            text = literal_text(recipe.source, recipe.declared, recipe.plain | secrets | encoded)
            raw = text.encode(errors="surrogateescape" if recipe.form == "bytes" else "strict")
        except UnicodeError:
            raise SecretError(
                f"The secret {names} is not UTF-8 text. Only a Secret's `stringData` can take its bytes, unchanged."
            ) from None
        except SubstitutionError as error:
            raise SecretError(f"With the secret {names}, {error}. Correct the reference.") from None
        if recipe.form == "base64" and not is_base64(text):
            raise SecretError(f"The secret {names} is not base64, as `data` must be. Move it to `stringData`.")
        if recipe.form != "text":  # In the form that the server gives back, or it would not be known again.
            text = _encoded(raw if recipe.form == "bytes" else base64.b64decode(text))
        return text, self._keys.fingerprint(canonical(secrets))


def _encoded(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _secret_recipe(manifest: Manifest) -> SecretRecipe | None:
    recipe = dig(manifest, SEAL, "secret")
    return SecretRecipe.model_validate(recipe) if recipe else None


def _text_recipes(manifest: Manifest) -> dict[str, TextRecipe]:
    if chart := ChartRecipe.of(manifest):
        return chart.run.texts
    return {name: TextRecipe.model_validate(each) for name, each in (dig(manifest, SEAL, "texts") or {}).items()}


def _variables_by_field(manifest: Manifest) -> dict[str, list[str]]:
    """Which secret went into which of a chart's fields is not known, so each counts as having them all."""
    if chart := ChartRecipe.of(manifest):
        variables = [name for name, _ in references_in(manifest)]
        return {name: variables for name, slot in chart.slots.items() if slot.uses_secrets}
    return {name: list(text.references) for name, text in _text_recipes(manifest).items()}
