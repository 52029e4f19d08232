"""Edits to clusters and their instances."""

from collections.abc import Mapping

from pilotage.objects import FieldPath
from pilotage.project import layout
from pilotage.project.editing.document import EditedDocument
from pilotage.project.editing.errors import EditError, check_name, look_up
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
    path = entry_path(document, name)
    inherited = next((each for each in found.without_entries().instances if each.name == name), None)
    if template != (inherited.template_name if inherited else name) or document.get((*path, "template")):
        document.put((*path, "template"), template)
    if enabled != (inherited.enabled if inherited else True) or document.get((*path, "enabled")):
        document.put((*path, "enabled"), enabled)
    if values is not None:
        document.put_map((*path, "values"), values)
    return document.tree


def remove_instance(project: Project, cluster: str, name: str) -> Tree:
    found = look_up("cluster", cluster, project.clusters)
    look_up("instance", name, {instance.name: instance for instance in found.instances})
    for group in (group for group in found.groups if any(each.name == name for each, _ in group.entries)):
        raise EditError(f"'{name}' comes from the group '{group.name}'. Disable it here, or remove it in {group.file}.")
    document = EditedDocument(project.tree, found.file)
    document.remove(entry_path(document, name))
    return document.tree


def entry_path(document: EditedDocument, instance: str) -> FieldPath:
    """Return where a cluster's file speaks of an instance, adding an entry if it does not."""
    names = [entry.get("name") for entry in document.get(_INSTANCES) or ()]
    if instance not in names:
        document.append(_INSTANCES, {"name": instance})
        names.append(instance)
    return (*_INSTANCES, names.index(instance))
