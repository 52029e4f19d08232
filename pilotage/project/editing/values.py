"""Writing values into a project's files, each where its present value stands, and as a patch."""

import difflib
import posixpath
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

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
    tree, side_effects = project.tree, []
    for each in settings:
        cluster = look_up("cluster", each.cluster, project.clusters)
        index = look_up("instance", each.instance, {one.name: at for at, one in enumerate(cluster.instances)})
        instance = cluster.instances[index]
        look_up("variable", each.variable, project.templates[instance.template_name].variables)
        if literal := _literal_in_force(project, cluster, instance, each.variable):
            sharing = list(_sharing(project, literal))
            if all(wanted.get(key, each.value) == each.value for key in sharing):
                tree = with_scalars(tree, [literal.edit(each.value)])
                side_effects += [Setting(*key, each.value) for key in sharing if key not in wanted]
                continue
        document = EditedDocument(tree, cluster.file)
        readers = _readers_of_shared(project, cluster, each.variable)
        if instance.name in readers and all(
            wanted.get((cluster.name, n, each.variable)) == each.value for n in readers
        ):
            document.put(("spec", "values", each.variable), each.value)
        else:
            document.put(("spec", "templates", index, "values", each.variable), each.value)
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
    is_replaced = variable in instance.values or variable in cluster.document.spec.values
    return literal if literal and not is_replaced and not source_of(literal.file) else None


def _sharing(project: Project, literal: Literal) -> Iterator[tuple[str, str, str]]:
    for cluster in project.clusters.values():
        for instance in cluster.instances:
            for variable in project.templates[instance.template_name].literals:
                if _literal_in_force(project, cluster, instance, variable) == literal:
                    yield cluster.name, instance.name, variable


def _readers_of_shared(project: Project, cluster: Cluster, variable: str) -> list[str]:
    """Return the instances that take a variable from the cluster's own `values`."""
    if variable not in cluster.document.spec.values:
        return []
    declaring = (each for each in cluster.instances if variable in project.templates[each.template_name].variables)
    return [each.name for each in declaring if variable not in each.values]
