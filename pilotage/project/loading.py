"""From a tree of files to a valid project, or to all of its problems."""

from collections.abc import Iterator, Sequence

from pilotage.project import layout
from pilotage.project.checks.clusters import check_clusters
from pilotage.project.checks.common import Catalogue, check_unique
from pilotage.project.checks.dependencies import DependencyCheck
from pilotage.project.checks.instances import NO_SOURCES, check_instances, check_requirements
from pilotage.project.checks.secrets import check_cluster_secrets, check_template_secrets
from pilotage.project.checks.templates import check_template
from pilotage.project.documents import read_one
from pilotage.project.model import Cluster, Project, Template
from pilotage.project.nodes import NodeReader
from pilotage.project.places import Place
from pilotage.project.problems import InvalidProjectError, Problem, Report
from pilotage.project.schema.cluster import ClusterDocument
from pilotage.project.schema.project import ProjectDocument, TemplateSource
from pilotage.project.schema.template import TemplateDocument
from pilotage.sources.tree import Tree


def load_project(tree: Tree) -> Project:
    """Read and check a project. On any error, raise InvalidProjectError with every problem, warnings included."""
    report = Report()
    document, place = _read_project_file(tree, report) or (None, Place("kustodian.yaml"))
    sources = document.spec.template_sources if document else ()
    templates = _read_templates(tree, report)
    files = layout.cluster_files(tree, report)
    clusters = _read_clusters(tree, files, templates, report)

    report.extend(check_clusters(clusters))
    for cluster in clusters:
        report.extend(check_instances(tree, cluster, templates, sources))
        report.extend(check_cluster_secrets(tree, cluster, templates))
    knows_all_instances = len(clusters) == len(files) and not any(
        cluster.place.at("spec", "templates").lost_items for cluster in clusters
    )
    report.extend(DependencyCheck(templates, clusters, knows_all_names=knows_all_instances).problems())
    is_needed = any(each.template_name not in templates.found for cluster in clusters for each in cluster.instances)
    report.extend(_check_sources(sources, place.at("spec", "template_sources"), is_needed))

    if document is None or report.error_count:
        raise InvalidProjectError(report.problems)
    return Project(tree, document, templates.found, {cluster.name: cluster for cluster in clusters}, report.problems)


def _read_project_file(tree: Tree, report: Report) -> tuple[ProjectDocument, Place] | None:
    if file := layout.find(tree, "kustodian", report):
        return read_one(tree, file, "Project", ProjectDocument, report)
    message = (
        "There is no kustodian.yaml at the project's root. Add one with "
        "`apiVersion: kustodian.io/v1`, `kind: Project` and `metadata: {name: NAME}`, each on its own line."
    )
    report.add(Place("kustodian.yaml").error(message))
    return None


def _read_templates(tree: Tree, report: Report) -> Catalogue[Template]:
    templates = Catalogue[Template]()
    names = []
    for file in layout.template_files(tree, report):
        read = read_one(tree, file, "Template", TemplateDocument, report)
        if read is None:
            templates.add_unreadable(tree, file)
            continue
        template = Template(document=read[0], place=read[1])
        templates.found.setdefault(template.name, template)
        names.append((template.name, template.place.at("metadata", "name")))
        report.extend(check_template(tree, template))
        report.extend(check_template_secrets(tree, template))
    report.extend(check_unique("template name", names))
    return templates


def _read_clusters(tree: Tree, files: list[str], templates: Catalogue[Template], report: Report) -> list[Cluster]:
    node_reader = NodeReader(tree, report)
    clusters = []
    for file in files:
        if read := read_one(tree, file, "Cluster", ClusterDocument, report):
            document, place = read
            nodes, complete = node_reader.read(document.spec, place)
            cluster = Cluster(place, document, nodes)
            clusters.append(cluster)
            if complete:
                report.extend(check_requirements(cluster, templates))
    return clusters


def _check_sources(sources: Sequence[TemplateSource], place: Place, is_needed: bool) -> Iterator[Problem]:
    placed = place.each(sources)
    yield from check_unique("source name", ((source.name, at) for source, at in placed))
    for source, at in () if is_needed else placed:
        yield at.warning(f"The source '{source.name}' is not fetched: {NO_SOURCES}. No cluster needs it.")
