"""What a render gives, and how it fails."""

from dataclasses import dataclass

from pilotage.errors import PilotageError
from pilotage.objects import FieldPath, Manifest
from pilotage.project.resolved import ResolvedInstance, ResolvedKustomization


class RenderError(PilotageError):
    """The project's files or values do not give valid objects. The message includes the file and line, if known.

    With `may_pass` the cause lies outside them, so that the same files may render later.
    """

    def __init__(
        self, problem: str, file: str | None = None, line: int | None = None, *, may_pass: bool = False
    ) -> None:
        place = f"{file}:{line}" if file and line else file
        super().__init__(f"{place}: {problem}" if place else problem)
        self.file = file
        self.line = line
        self.may_pass = may_pass

    def within(self, context: str) -> "RenderError":
        """Return a copy that starts by saying what was being rendered."""
        error = RenderError(f"{context}: {self}", may_pass=self.may_pass)
        error.file, error.line = self.file, self.line
        return error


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
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class RenderedInstance:
    """The enabled kustomizations of an instance.

    An object that needs a secret is sealed. `unsupported` has a sentence for each value that the objects use and
    nothing can give, so that they may be shown but never applied.
    """

    spec: ResolvedInstance
    kustomizations: tuple[RenderedKustomization, ...]
    unsupported: tuple[str, ...] = ()

    @property
    def manifests(self) -> list[Manifest]:
        return [obj.manifest for each in self.kustomizations for obj in each.objects]
