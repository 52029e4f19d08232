"""From a tree of files to a valid project, or to all of its problems."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from pilotage.project import layout, mounts
from pilotage.project.checks.clusters import check_clusters
from pilotage.project.checks.common import Catalogue, check_unique
from pilotage.project.checks.dependencies import DependencyCheck
from pilotage.project.checks.instances import check_instances, check_requirements
from pilotage.project.checks.secrets import check_cluster_secrets, check_template_secrets
from pilotage.project.checks.templates import check_template
from pilotage.project.documents import read_one
from pilotage.project.groups import GroupReader
from pilotage.project.model import Cluster, Project, Template
from pilotage.project.nodes import NodeReader
from pilotage.project.places import Place
from pilotage.project.policies import read_policies
from pilotage.project.problems import InvalidProjectError, Problem, Report
from pilotage.project.schema.cluster import ClusterDocument
from pilotage.project.schema.project import ProjectDocument
from pilotage.project.schema.sources import TemplateSource
from pilotage.project.schema.template import TemplateDocument
from pilotage.project.version_entries import check_entries, read_literals
from pilotage.sources.bases.names import is_base
from pilotage.sources.collecting import PROJECT_FILES
from pilotage.sources.tree import Tree


def project_document(tree: Tree) -> ProjectDocument | None:
    """Return what is sound of kustodian.yaml. Its faults are for `load_project` to report."""
    read = _read_project_file(tree, Report())
    return read[0] if read else None


def declared_sources(tree: Tree) -> dict[str, TemplateSource]:
    """Return the template sources to fetch and mount before the project is loaded."""
    document = project_document(tree)
    return {each.name: each for each in reversed(document.spec.template_sources)} if document else {}


def load_project(tree: Tree, unfetched: Mapping[str, str] = MappingProxyType({})) -> Project:
    """Read and check a project. On any error, raise InvalidProjectError with every problem, warnings included.

    `unfetched` gives the cause for each template source that could not be mounted.
    """
    report = Report()
    document, place = _read_project_file(tree, report) or (None, Place("kustodian.yaml"))
    sources = document.spec.template_sources if document else ()
    tops = [layout.TEMPLATES, *dict.fromkeys(mounts.folder_of(source.name) for source in sources)]
    templates = _read_templates(
        tree, [file for top in tops for file in layout.template_files(tree, report, top)], report
    )
    templates.lacks_a_source = bool(unfetched) or _may_have_lost_a_source(tree, place)
    files = layout.cluster_files(tree, report)
    clusters = _read_clusters(tree, files, templates, report)

    report.extend(check_clusters(clusters))
    for cluster in clusters:
        report.extend(check_instances(tree, cluster, templates, sources))
        report.extend(check_cluster_secrets(tree, cluster, templates))
    knows_all_instances = len(clusters) == len(files) and not any(
        cluster.in_doubt or cluster.place.at("spec", "templates").lost_items for cluster in clusters
    )
    report.extend(DependencyCheck(templates, clusters, knows_all_names=knows_all_instances).problems())
    report.extend(_check_sources(tree, sources, place.at("spec", "template_sources"), unfetched))
    policies = read_policies(tree, report)

    if document is None or report.error_count:
        raise InvalidProjectError(report.problems)
    by_name = {cluster.name: cluster for cluster in clusters}
    return Project(tree, document, templates.found, by_name, report.problems, policies)


def _read_project_file(tree: Tree, report: Report) -> tuple[ProjectDocument, Place] | None:
    if file := layout.find(tree, "kustodian", report):
        return read_one(tree, file, "Project", ProjectDocument, report)
    if deeper := next((path for path in tree if posixpath.basename(path) in PROJECT_FILES), None):
        advice = f"There is one in {posixpath.dirname(deeper)}: make that the source's `path`."
        report.add(Place("kustodian.yaml").error(f"There is no kustodian.yaml at the project's root. {advice}"))
        return None
    message = (
        "There is no kustodian.yaml at the project's root. Add one with "
        "`apiVersion: kustodian.io/v1`, `kind: Project` and `metadata: {name: NAME}`, each on its own line."
    )
    report.add(Place("kustodian.yaml").error(message))
    return None


def _may_have_lost_a_source(tree: Tree, place: Place) -> bool:
    if place.data is None:
        return any(b"template_sources" in tree.get(name, b"") for name in PROJECT_FILES)
    return place.at("spec", "template_sources").lost_items


def _read_templates(tree: Tree, files: list[str], report: Report) -> Catalogue[Template]:
    templates = Catalogue[Template]()
    names = []
    for file in files:
        read = read_one(tree, file, "Template", TemplateDocument, report)
        if read is None:
            templates.add_unreadable(tree, file)
            continue
        template = Template(read[1], read[0], read_literals(tree, *read, report))
        templates.found.setdefault(template.name, template)
        names.append((template.name, template.place.at("metadata", "name")))
        report.extend(check_template(tree, template))
        report.extend(check_entries(template))
        report.extend(check_template_secrets(tree, template))
    report.extend(check_unique("template name", names))
    return templates


def _read_clusters(tree: Tree, files: list[str], templates: Catalogue[Template], report: Report) -> list[Cluster]:
    node_reader, group_reader = NodeReader(tree, report), GroupReader(tree, report)
    clusters = []
    for file in files:
        if read := read_one(tree, file, "Cluster", ClusterDocument, report):
            document, place = read
            nodes, complete = node_reader.read(document.spec, place)
            groups, is_sound = group_reader.of(document.spec, place)
            cluster = Cluster(place, document, nodes, groups, in_doubt=not is_sound)
            clusters.append(cluster)
            if complete:
                report.extend(check_requirements(cluster, templates))
    return clusters


def _check_sources(
    tree: Tree, sources: Sequence[TemplateSource], place: Place, unfetched: Mapping[str, str]
) -> Iterator[Problem]:
    placed = place.each(sources)
    yield from check_unique("source name", ((source.name, at) for source, at in placed))
    for source, at in placed:
        folder = mounts.folder_of(source.name)
        if is_base(source.name):
            yield at.error("Names that end in ~ and 16 hex digits are those of remote bases. Choose another.")
        elif source.name in unfetched:
            yield at.error(f"The source '{source.name}' cannot be fetched. {unfetched[source.name]}")
        elif not (layout.is_ignored(tree, folder) or layout.template_files(tree, Report(), folder)):
            yield at.warning(f"The source '{source.name}' holds no template.yaml. Check its address and its path.")
