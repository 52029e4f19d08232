"""A template's version entries: what each follows, by which rule, and where its literal stands if it has one."""

from collections.abc import Iterator
from dataclasses import dataclass

from pilotage.errors import PilotageError
from pilotage.project.editing.scalars import read_scalar
from pilotage.project.model import Literal, Template, leaves_project, locate
from pilotage.project.mounts import whole_of
from pilotage.project.places import Place
from pilotage.project.problems import Problem, Report
from pilotage.project.resolved import ResolvedInstance, Value
from pilotage.project.scalars import period_seconds
from pilotage.project.schema.substitutions import Versioned, VersionEntry
from pilotage.project.schema.template import TemplateDocument
from pilotage.remote.images import split_image
from pilotage.sources.tree import Tree
from pilotage.versions.choosing import is_above
from pilotage.versions.rules import Rule, check_constraint, check_pattern
from pilotage.versions.subjects import Subject


@dataclass(frozen=True)
class Entry:
    declaration: Versioned
    place: Place
    literal: Literal | None

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def image(self) -> str:
        registry = self.declaration.registry
        return registry.image if registry else self.literal.image if self.literal else ""

    @property
    def follows_something(self) -> bool:
        return bool(self.image or self.declaration.helm)

    @property
    def rule(self) -> Rule:
        own = self.declaration
        return Rule(
            constraint=own.constraint or "",
            tag_pattern=own.tag_pattern or "",
            exclude_prerelease=own.exclude_prerelease,
            skip=frozenset(own.skip),
            minimum_age=period_seconds(own.minimum_age or "0m"),
            pin_digest=own.pin_digest,
        )

    def is_later(self, value: str, than: str) -> bool:
        """Values that cannot be compared are not."""
        try:
            tags = (than.partition("@")[0], value.partition("@")[0])
            return is_above(*tags, self.rule, semver=not self.image)
        except PilotageError:
            return False

    def subject(self) -> Subject:
        """Raise PilotageError if what it follows is misspelt."""
        chart = self.declaration.helm
        if chart and not self.declaration.registry:
            return Subject.of_chart(chart.chart, chart.repository, chart.oci)
        return Subject.of_image(self.image)


def entries_of(template: Template) -> list[Entry]:
    """Older projects declare them among a kustomization's substitutions. The first declaration of a name counts."""
    placed: list[tuple[object, Place]] = [*template.place.at("spec", "versions").each(template.document.spec.versions)]
    for kustomization, place in template.placed_kustomizations():
        placed += place.at("substitutions").each(kustomization.substitutions)
    entries: dict[str, Entry] = {}
    for each, place in placed:
        if isinstance(each, Versioned):
            entries.setdefault(each.name, Entry(each, place, template.literals.get(each.name)))
    return list(entries.values())


def followed_in(instance: ResolvedInstance, template: Template) -> Iterator[tuple[Entry, Value]]:
    """Yield the entries that are looked up for an instance, with their values. A sensitive one is not."""
    deployed = {name for each in instance.kustomizations if each.enabled for name in each.values}
    variables = instance.variables
    for entry in entries_of(template):
        if entry.name in deployed and entry.follows_something and not variables[entry.name].is_secret:
            yield entry, variables[entry.name]


def read_literals(tree: Tree, document: TemplateDocument, place: Place, report: Report) -> dict[str, Literal]:
    """One that cannot be read is reported, and stands in as empty so that its value is not also called missing."""
    literals = {}
    for entry, at in place.at("spec", "versions").each(document.spec.versions):
        if entry.file and entry.path:
            file = locate(place.file.rpartition("/")[0], entry.file)
            try:
                literals[entry.name] = _literal(tree, entry, file, entry.path, whole_of(place.file))
            except PilotageError as error:
                report.add(at.at("path" if file in tree else "file").error(str(error)))
                literals[entry.name] = Literal(file, entry.path, "", "")
    return literals


def check_entries(template: Template) -> Iterator[Problem]:
    """What only keeps a lookup from working is a warning, so that it never holds up a deployment."""
    for entry in entries_of(template):
        own = entry.declaration
        for field, text, check in (
            ("constraint", own.constraint, check_constraint),
            ("tag_pattern", own.tag_pattern, check_pattern),
        ):
            try:
                check(text or "")
            except PilotageError as error:
                yield entry.place.at(field).warning(f"'{own.name}' cannot be looked up: its {field} {error}.")
        try:
            if entry.follows_something:
                entry.subject()
        except PilotageError as error:
            yield entry.place.warning(f"'{own.name}' cannot be looked up. {error}")
        if entry.literal and template.variables[own.name].is_secret:
            yield entry.place.error(f"'{own.name}' stands in a file, so it cannot be sensitive or come from a store.")


def _literal(tree: Tree, entry: VersionEntry, file: str, path: str, whole: str) -> Literal:
    if leaves_project(file):
        raise PilotageError(f"The file '{entry.file}' leaves {whole}. Point it at a file inside it.")
    if file not in tree:
        raise PilotageError(f"The file '{entry.file}' is missing: there is no {file}. Correct the path.")
    text, digest = read_scalar(tree, file, path)
    name, tag, _ = split_image(text)
    if "${" in text:
        raise PilotageError(f"{file} has a variable at '{path}'. Leave out `file` and `path`, and name the variable.")
    if not tag and "/" in name:
        raise PilotageError(f"The image that {file} has at '{path}' has no tag to follow. Give it one.")
    if not (tag or entry.registry or entry.helm):
        raise PilotageError(f"{file} has only a tag at '{path}'. Say what it follows, with `registry` or `helm`.")
    image, value = (name, text.removeprefix(f"{name}:")) if tag else ("", text)
    if digest is None or "@" in value:
        return Literal(file, path, image, value)
    return Literal(file, path, image, f"{value}@{digest}" if digest else value, digest_apart=True)
