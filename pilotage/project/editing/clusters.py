"""Edits to clusters and their instances."""

from collections.abc import Mapping

from pilotage.project import layout
from pilotage.project.editing.document import EditedDocument
from pilotage.project.editing.errors import check_name, look_up
from pilotage.project.editing.files import free_folder, new_document, with_files, without_folder
from pilotage.project.model import Project
from pilotage.sources.tree import Tree

_INSTANCES = ("spec", "templates")


def put_cluster(
    project: Project,
    name: str,
    *,
    description: str | None = None,
    environment: str | None = None,
    region: str | None = None,
    timezone: str | None = None,
    labels: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
) -> Tree:
    """Create or edit a cluster. None leaves a field alone, empty text removes it, and a map replaces the whole map."""
    if name in project.clusters:
        document = EditedDocument(project.tree, project.clusters[name].file)
    else:
        check_name("cluster", name)
        file = f"{free_folder(project.tree, f'{layout.CLUSTERS}/{name}')}/cluster.yaml"
        document = EditedDocument(with_files(project.tree, {file: new_document("Cluster", name, spec={})}), file)
    texts = {"description": description, "environment": environment, "region": region, "timezone": timezone}
    for key, text in texts.items():
        if text:
            document.put(("metadata", key), text)
        elif text is not None:
            document.remove(("metadata", key))
    if labels is not None:
        document.put_map(("metadata", "labels"), labels)
    if values is not None:
        document.put_map(("spec", "values"), values)
    return document.tree


def put_delivery(project: Project, cluster: str, provider: str, namespace: str, secret: str) -> Tree:
    """Say where an identity provider's file is delivered. Empty text removes a field."""
    document = EditedDocument(project.tree, look_up("cluster", cluster, project.clusters).file)
    path = ("spec", "sign_in", provider)
    for key, text in (("namespace", namespace), ("secret", secret)):
        if text:
            document.put((*path, key), text)
        else:
            document.remove((*path, key))
    for emptied in (path, path[:-1]):
        if document.get(emptied) == {}:
            document.remove(emptied)
    return document.tree


def remove_cluster(project: Project, name: str) -> Tree:
    return without_folder(project.tree, look_up("cluster", name, project.clusters).folder)


def put_instance(
    project: Project,
    cluster: str,
    name: str,
    template: str,
    values: Mapping[str, str] | None = None,
    enabled: bool = True,
) -> Tree:
    """Create or edit an instance. `values` replaces its own values, and None leaves them alone."""
    check_name("instance", name)
    look_up("template", template, project.templates)
    found = look_up("cluster", cluster, project.clusters)
    document = EditedDocument(project.tree, found.file)
    names = [instance.name for instance in found.instances]
    if name not in names:
        document.append(_INSTANCES, {"name": name})
        names.append(name)
    path = (*_INSTANCES, names.index(name))
    if template != name or document.get((*path, "template")):
        document.put((*path, "template"), template)
    if not enabled or document.get((*path, "enabled")):
        document.put((*path, "enabled"), enabled)
    if values is not None:
        document.put_map((*path, "values"), values)
    return document.tree


def remove_instance(project: Project, cluster: str, name: str) -> Tree:
    found = look_up("cluster", cluster, project.clusters)
    index = look_up("instance", name, {instance.name: index for index, instance in enumerate(found.instances)})
    document = EditedDocument(project.tree, found.file)
    document.remove((*_INSTANCES, index))
    return document.tree
