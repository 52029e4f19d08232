"""How to make the fields of a chart's objects that a snapshot cannot hold: those that are secret, or random."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field

from pilotage.charts.helm import Release
from pilotage.objects import FieldPath, Manifest, canonical, dig
from pilotage.render.sealer import TextRecipe
from pilotage.render.substitution import literal_text
from pilotage.secrets.masking import MASK
from pilotage.secrets.references import Data
from pilotage.secrets.sealing import SEAL, rewritten
from pilotage.versions.subjects import Subject

STAND_IN_LENGTH = 32


class ChartRun(Data):
    """One run of helm. `values` has a placeholder for each of `texts`.

    `varying` has the paths among its objects that may differ in another run, and `random` those that do so by chance.
    """

    subject: Subject
    version: str
    release: Release
    values: dict[str, Any] = Field(repr=False)
    texts: dict[str, TextRecipe] = {}
    varying: tuple[FieldPath, ...] = ()
    random: tuple[FieldPath, ...] = ()
    longer_by: int = 4
    """How the second stand-ins differ in length, which finds the fields that would tell a secret's."""

    @property
    def secrets(self) -> list[str]:
        return sorted({name for each in self.texts.values() for name in each.secrets})

    @property
    def key(self) -> bytes:
        return canonical(self.model_dump(mode="json"))

    def values_with(self, texts: Mapping[str, str]) -> dict[str, Any]:
        return rewritten(self.values, lambda _, text: texts.get(text, text))

    def stand_ins(self, number: int = 0) -> dict[str, str]:
        """Return a value for each secret, which tells nothing of it. Each `number` gives others."""
        digests = {name: hashlib.sha256(f"{number} {name}".encode()).hexdigest() for name in self.secrets}
        return {name: f"x{digest[: STAND_IN_LENGTH - 1 + self.longer_by * number]}" for name, digest in digests.items()}

    def masked(self, text: str, number: int = 0) -> str:
        """Return a text with a mask for each of those stand-ins, plain or in base64."""
        for stand_in in self.stand_ins(number).values():
            text = text.replace(stand_in, MASK).replace(base64.b64encode(stand_in.encode()).decode(), MASK)
        return text

    def values_standing_in(self, number: int = 0) -> dict[str, Any]:
        secrets = self.stand_ins(number)
        texts = {
            name: literal_text(each.source, each.declared, each.plain | secrets) for name, each in self.texts.items()
        }
        return self.values_with(texts)


class Slot(Data):
    """One field, by its path among the run's objects. `steady` is set if it is random: the parts of it that are not."""

    path: FieldPath
    uses_secrets: bool = False
    holds_secrets: bool = False
    """Whether a secret can be read from it, unlike from a checksum."""
    steady: tuple[str, ...] | None = None
    place: tuple[str, ...] = ()
    """Where a random field stands in its object, in any version of the chart."""
    follows: tuple[str, ...] = ()
    """What else it was made from."""


class ChartRecipe(Data):
    run: ChartRun
    slots: dict[str, Slot]

    @property
    def random_slots(self) -> dict[str, Slot]:
        return {name: slot for name, slot in self.slots.items() if slot.steady is not None}

    @classmethod
    def of(cls, manifest: Manifest) -> Self | None:
        recipe = dig(manifest, SEAL, "chart")
        return cls.model_validate(recipe) if recipe else None
