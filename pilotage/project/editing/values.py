"""Writing values into a project's files, each where its present value stands, and as a patch."""

import difflib
import posixpath
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from pilotage.objects import FieldPath
from pilotage.project.editing.clusters import entry_path
from pilotage.project.editing.document import EditedDocument
from pilotage.project.editing.errors import look_up
from pilotage.project.editing.scalars import with_scalars
from pilotage.project.model import Cluster, Literal, Project
from pilotage.project.mounts import source_of
from pilotage.project.schema.cluster import Instance


class Setting(NamedTuple):
    cluster: str
    instance: str
    variable: str
    value: str


class Written(NamedTuple):
    """`files` are those that differ. `side_effects` are what other instances get, as they share an edited literal."""

    files: dict[str, bytes]
    side_effects: list[Setting]


def write_values(project: Project, settings: Collection[Setting]) -> Written:
    """A value goes to the line that gives it today. If others need that line as it is, it goes to its instance."""
    wanted = {each[:3]: each.value for each in settings}
    tree, side_effects, readers = project.tree, [], cache(partial(_readers, project))
    for each in settings:
        cluster = look_up("cluster", each.cluster, project.clusters)
        instance = look_up("instance", each.instance, {one.name: one for one in cluster.instances})
        look_up("variable", each.variable, project.templates[instance.template_name].variables)
        if literal := _literal_in_force(project, cluster, instance, each.variable):
            sharing = list(_sharing(project, literal))
            if all(wanted.get(key, each.value) == each.value for key in sharing):
                tree = with_scalars(tree, [literal.edit(each.value)])
                side_effects += [Setting(*key, each.value) for key in sharing if key not in wanted]
                continue
        given = cluster.given(instance.name).get(each.variable)
        if given and all(wanted.get(key) == each.value for key in readers(given.place.file, given.path)):
            document = EditedDocument(tree, given.place.file)
            document.put(given.path, each.value)
        else:
            document = EditedDocument(tree, cluster.file)
            document.put((*entry_path(document, instance.name), "values", each.variable), each.value)
        tree = document.tree
    files = {path: content for path, content in tree.items() if content != project.tree[path]}
    return Written(files, list(dict.fromkeys(side_effects)))


def sharers(project: Project, setting: Setting) -> list[Setting]:
    """Return what others would get if this value alone were written, as they read the same literal."""
    cluster = project.clusters[setting.cluster]
    instance = next(each for each in cluster.instances if each.name == setting.instance)
    literal = _literal_in_force(project, cluster, instance, setting.variable)
    return [
        Setting(*key, setting.value) for key in (_sharing(project, literal) if literal else ()) if key != setting[:3]
    ]


def as_patch(before: Mapping[str, bytes], files: Mapping[str, bytes], folder: str = "") -> bytes:
    """Return what `git apply` takes at the root of a repository that has the project in `folder`."""
    patch = []
    for path, content in sorted(files.items()):
        name = posixpath.normpath(posixpath.join(folder.strip("/"), path)).encode()
        ending = b"\t" if b" " in name else b""
        sides = (_lines(before[path]), _lines(content), b"a/" + name + ending, b"b/" + name + ending)
        for line in difflib.diff_bytes(difflib.unified_diff, *sides):
            patch.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    return b"".join(patch)


def _lines(content: bytes) -> list[bytes]:
    """For git, only a line feed ends a line."""
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def _literal_in_force(project: Project, cluster: Cluster, instance: Instance, variable: str) -> Literal | None:
    """The files of a template source are not the project's to change."""
    literal = project.templates[instance.template_name].literals.get(variable)
    is_replaced = literal and variable in cluster.given(instance.name)
    return literal if literal and not is_replaced and not source_of(literal.file) else None


def _sharing(project: Project, literal: Literal) -> Iterator[tuple[str, str, str]]:
    for cluster in project.clusters.values():
        for instance in cluster.instances:
            for variable in project.templates[instance.template_name].literals:
                if _literal_in_force(project, cluster, instance, variable) == literal:
                    yield cluster.name, instance.name, variable


def _readers(project: Project, file: str, path: FieldPath) -> list[tuple[str, str, str]]:
    """Return the instances that take a variable from one line of a cluster's or a group's file."""
    variable = str(path[-1])
    return [
        (cluster.name, instance.name, variable)
        for cluster in project.clusters.values()
        if any(layer.file == file for layer in cluster.layers)
        for instance in cluster.instances
        if variable in project.templates[instance.template_name].variables
        and (given := cluster.given(instance.name).get(variable))
        and (given.place.file, given.path) == (file, path)
    ]
