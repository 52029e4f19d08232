"""The values of clusters and instances, as people may see them."""

from collections.abc import Iterable, Mapping

from apps.base.errors import ActionError
from apps.clusters.inputs import files_of, inputs_of
from apps.clusters.models import Cluster, Instance
from pilotage.project import model
from pilotage.project.resolved import ResolvedInstance, Value
from pilotage.project.variables import template_variables
from pilotage.secrets.masking import MASK


def resolved(instance: Instance) -> ResolvedInstance | None:
    """Return an instance with its overrides in place, or None once it or its cluster has left the project."""
    if instance.cluster.orphaned:
        return None
    return next((each for each in inputs_of(instance.cluster).cluster.instances if each.name == instance.name), None)


def values_named(instance: ResolvedInstance, variable: str) -> list[Value]:
    """Each kustomization declares a variable for itself, so one name may have several defaults and types."""
    return [each.values[variable] for each in instance.kustomizations if variable in each.values]


def cluster_values(cluster: Cluster) -> dict[str, str]:
    """Return the values that a cluster's file gives to all its instances, masked."""
    files = files_of(cluster)
    declared = files.clusters.get(cluster.declared_name)
    return masked(declared.document.spec.values, files.templates.values()) if declared else {}


def inherited_values(cluster: Cluster, instance: str = "") -> dict[str, str]:
    """Return what an instance gets from its cluster and its groups, masked."""
    files = files_of(cluster)
    if (declared := files.clusters.get(cluster.declared_name)) is None:
        return {}
    given = {name: each.text for name, each in declared.without_entries().given(instance).items()}
    return masked(given, files.templates.values())


def groups_of(cluster: Cluster) -> list[str]:
    declared = files_of(cluster).clusters.get(cluster.declared_name)
    return [group.name for group in declared.groups] if declared else []


def masked(values: Mapping[str, str], templates: Iterable[model.Template]) -> dict[str, str]:
    shown = shown_names(templates)
    return {name: text if name in shown else MASK for name, text in values.items()}


def shown_names(templates: Iterable[model.Template]) -> set[str]:
    """Return the variables that no template holds secret. A name that none declares may be a misspelt secret."""
    plain: set[str] = set()
    secret: set[str] = set()
    for template in templates:
        for variable in template_variables(template):
            (secret if variable.sensitive else plain).add(variable.name)
    return plain - secret


def unmasked(given: Mapping[str, str], current: Mapping[str, str]) -> dict[str, str]:
    """A mask that is sent back stands for the value that it hid. One that hid nothing here would become the value."""
    for name, text in given.items():
        if text == MASK and name not in current:
            raise ActionError(f"{name} has no value here for the mask {MASK} to keep. Give its value, or leave it out.")
    return {name: current[name] if text == MASK else text for name, text in given.items()}
