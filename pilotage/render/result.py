"""What a render gives, and how it fails."""

from dataclasses import dataclass

from pilotage.errors import PilotageError
from pilotage.objects import FieldPath, Manifest
from pilotage.project.resolved import ResolvedInstance, ResolvedKustomization


class RenderError(PilotageError):
    """The project's files or values do not give valid objects."""


@dataclass(frozen=True)
class Guess:
    """A substituted scalar that became a number, a boolean or null with no schema to go by, and its text."""

    path: FieldPath
    text: str


@dataclass(frozen=True)
class RenderedObject:
    manifest: Manifest
    guesses: tuple[Guess, ...] = ()


@dataclass(frozen=True)
class RenderedKustomization:
    spec: ResolvedKustomization
    objects: tuple[RenderedObject, ...]


@dataclass(frozen=True)
class RenderedInstance:
    """The enabled kustomizations of an instance.

    `unsupported` has a sentence for each secret value that the objects use. Such a value renders as a mask, so these
    objects may be shown but never applied.
    """

    spec: ResolvedInstance
    kustomizations: tuple[RenderedKustomization, ...]
    unsupported: tuple[str, ...] = ()
