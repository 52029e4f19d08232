"""Rules for substitutions that read a store, and for a cluster's own Secrets."""

from collections.abc import Iterator

from pilotage.project.checks.common import Catalogue, check_unique, is_in_doubt
from pilotage.project.model import Cluster, Template, leaves_project, locate
from pilotage.project.mounts import whole_of
from pilotage.project.places import Place
from pilotage.project.problems import Problem
from pilotage.project.schema.cluster import Instance
from pilotage.project.schema.substitutions import PluginSubstitution, SopsSubstitution
from pilotage.project.secret_instances import PREFIX, is_secret_instance, own_reference, own_secrets
from pilotage.project.store_references import plugin_reference, reference_of, store_substitutions
from pilotage.secrets.references import SecretError
from pilotage.sources.tree import Tree


def check_template_secrets(tree: Tree, template: Template) -> Iterator[Problem]:
    for kustomization, place in template.placed_kustomizations():
        for each, at in place.at("substitutions").each(kustomization.substitutions):
            if isinstance(each, SopsSubstitution) and each.file:
                yield from _check_file(tree, template.folder, each.file, at.at("file"))
            if isinstance(each, PluginSubstitution) and not at.damaged:
                try:
                    plugin_reference(each)
                except SecretError as error:
                    yield at.error(f"The variable '{each.name}' cannot be read. {error}")


def check_cluster_secrets(tree: Tree, cluster: Cluster, templates: Catalogue[Template]) -> Iterator[Problem]:
    place = cluster.place.at("spec", "secrets")
    sops, problems = cluster.stores.sops, []
    if sops and sops.file:
        problems = list(_check_file(tree, cluster.folder, sops.file, place.at("sops", "file")))
    yield from problems
    yield from _check_own_secrets(cluster, place)
    for instance, at in cluster.placed_instances():
        if is_secret_instance(instance.name):
            yield at.at("name").error(f"Names that start with '{PREFIX}' are kept for Secrets. Rename the instance.")
        template = templates.found.get(instance.template_name)
        if template and not (problems or cluster.in_doubt or place.damaged or is_in_doubt(at)):
            yield from _check_references(cluster, instance, at, template)


def _check_file(tree: Tree, start: str, path: str, place: Place) -> Iterator[Problem]:
    located = locate(start, path)
    if leaves_project(located):
        yield place.error(f"The file '{path}' leaves {whole_of(start)}. Point it at a file inside it.")
    elif located not in tree:
        yield place.error(f"The file '{path}' is missing: there is no {located}. Add it, or correct the path.")


def _check_references(cluster: Cluster, instance: Instance, place: Place, template: Template) -> Iterator[Problem]:
    if template.place.damaged or place.at("values").damaged or cluster.place.at("spec", "values").damaged:
        return
    for kustomization in filter(instance.deploys, template.kustomizations):
        for name, each in store_substitutions(template, kustomization).items():
            is_checked_in_template = isinstance(each, PluginSubstitution) or (
                isinstance(each, SopsSubstitution) and each.file and leaves_project(locate(template.folder, each.file))
            )
            if is_checked_in_template or name in cluster.given(instance.name):
                continue
            try:
                reference_of(each, template, cluster)
            except SecretError as error:
                yield place.error(f"The instance '{instance.name}' cannot read '{name}' of {template.file}. {error}")


def _check_own_secrets(cluster: Cluster, place: Place) -> Iterator[Problem]:
    listed = place if isinstance(cluster.document.spec.secrets, tuple) else place.at("bootstrap")
    places = [*(at for _, at in listed.each(cluster.stores.bootstrap)), place.at("doppler", "cluster_secret")]
    placed = [(entry, at) for entry, at in zip(own_secrets(cluster), places, strict=False) if not at.damaged]
    yield from check_unique("Secret key", ((f"{each.namespace}/{each.name}#{each.key}", at) for each, at in placed))
    for entry, at in placed:
        try:
            own_reference(entry, cluster)
        except SecretError as error:
            yield at.error(f"The Secret '{entry.name}' cannot be read. {error}")
