"""Reading the folder `groups`, and finding the groups that a cluster names."""

from pilotage.project import layout
from pilotage.project.checks.common import Catalogue, check_unique
from pilotage.project.documents import read_one
from pilotage.project.model import Group
from pilotage.project.places import Place
from pilotage.project.problems import Report, suggest
from pilotage.project.schema.cluster import ClusterSpec
from pilotage.project.schema.group import GroupDocument
from pilotage.sources.tree import Tree


class GroupReader:
    """The folder is read once a cluster names a group. Until then a project may keep anything there."""

    def __init__(self, tree: Tree, report: Report) -> None:
        self._tree, self._report = tree, report
        self._groups: Catalogue[Group] | None = None

    def of(self, spec: ClusterSpec, cluster: Place) -> tuple[tuple[Group, ...], bool]:
        """Return a cluster's groups, and whether they are all there and sound."""
        listed = cluster.at("spec", "groups")
        if not spec.groups:
            return (), not listed.damaged
        groups = self._groups = self._groups or self._read()
        self._report.extend(check_unique("group", listed.each(spec.groups)))
        for name, place in listed.each(spec.groups):
            if name not in groups.found and not groups.may_be_unreadable(name):
                advice = suggest(name, groups.found, f"Add it as {layout.GROUPS}/{name}.yaml, or remove it here.")
                self._report.add(place.error(f"Unknown group '{name}'. {advice}"))
        found = [groups.found.get(name) for name in dict.fromkeys(spec.groups)]
        is_sound = not listed.damaged and all(each and not each.place.damaged for each in found)
        return tuple(filter(None, found)), is_sound

    def _read(self) -> Catalogue[Group]:
        groups, names = Catalogue[Group](), []
        for file in layout.yaml_files(self._tree, layout.GROUPS):
            if (read := read_one(self._tree, file, "Group", GroupDocument, self._report)) is None:
                groups.add_unreadable(self._tree, file)
                continue
            group = Group(read[1], read[0])
            groups.found.setdefault(group.name, group)
            names.append((group.name, group.place.at("metadata", "name")))
            self._report.extend(check_unique("instance name", ((each.name, at) for each, at in group.entries)))
        self._report.extend(check_unique("group name", names))
        return groups
