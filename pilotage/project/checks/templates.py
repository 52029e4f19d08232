"""Rules within one template."""

import difflib
import re
from collections.abc import Iterator, Sequence

from pilotage.project.charts import check_chart
from pilotage.project.checks.common import check_folder, check_unique, check_value, repeats
from pilotage.project.merging import keep_kinds
from pilotage.project.model import Template, locate
from pilotage.project.places import Place
from pilotage.project.problems import Problem
from pilotage.project.resolved import Value
from pilotage.project.schema.substitutions import BUILT_IN_TYPES, Declaration, PluginSubstitution
from pilotage.project.schema.template import Kustomization
from pilotage.sources.tree import Tree

NOTHING_KEPT = "Preservation mode `custom` keeps nothing without `keep_resources`. List the kinds to keep."

_VARIABLE_NAME = re.compile(r"[^\W\d]\w*")


def check_template(tree: Tree, template: Template) -> Iterator[Problem]:
    placed = template.placed_kustomizations()
    yield from check_unique("kustomization name", ((each.name, place.at("name")) for each, place in placed))
    yield from _check_declarations(template.document.spec.versions, template.place.at("spec", "versions"))
    for kustomization, place in placed:
        yield from _check_folders(tree, template, kustomization, place)
        yield from check_chart(tree, template, kustomization, place)
        yield from _check_declarations(kustomization.substitutions, place.at("substitutions"))
        preservation = kustomization.preservation
        keeps_nothing = preservation and preservation.mode == "custom" and not keep_kinds(preservation, None)
        if keeps_nothing and not place.at("preservation").damaged:
            yield place.at("preservation").warning(NOTHING_KEPT)


def _check_folders(tree: Tree, template: Template, kustomization: Kustomization, place: Place) -> Iterator[Problem]:
    if problems := list(check_folder(tree, template.folder, kustomization.path, place.at("path"))):
        yield from problems
        return
    folder = locate(template.folder, kustomization.path)
    for component, at in place.at("components").each(kustomization.components or ()):
        yield from check_folder(tree, folder, component, at, "component")


def _check_declarations(declarations: Sequence[Declaration], place: Place) -> Iterator[Problem]:
    placed = place.each(declarations)
    for name, at, first in repeats((each.name, at) for each, at in placed):
        yield at.warning(f"The variable '{name}' is also declared {first}, and only the last counts. Keep one.")
    for declaration, at in placed:
        name = declaration.name
        if not _VARIABLE_NAME.fullmatch(name):
            message = f"Manifests cannot use '{name}' as a variable. Name it with letters, digits and underscores."
            yield at.at("name").warning(message)
        if declaration.default is not None:
            variable = Value(
                name=name, text=None, type=getattr(declaration, "type", "version"), as_type=declaration.as_type
            )
            yield from check_value(variable, declaration.default, at.at("default"))
        if isinstance(declaration, PluginSubstitution):
            for near in difflib.get_close_matches(declaration.type.lower(), BUILT_IN_TYPES, n=1, cutoff=0.75):
                yield at.at("type").warning(
                    f"'{declaration.type}' is taken for a plugin's type. Did you mean '{near}'?"
                )
