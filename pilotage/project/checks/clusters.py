"""Rules for a cluster's own settings, and between clusters."""

from collections.abc import Iterator, Sequence

from pilotage.project.checks.common import check_unique
from pilotage.project.model import Cluster
from pilotage.project.own_instances import RESERVED
from pilotage.project.places import Place
from pilotage.project.problems import Problem


def check_clusters(clusters: Sequence[Cluster]) -> Iterator[Problem]:
    yield from check_unique("cluster name", ((each.name, each.place.at("metadata", "name")) for each in clusters))
    yield from check_unique("cluster code", ((each.code, _code_place(each)) for each in clusters if each.code))
    for cluster in clusters:
        spec, place = cluster.document.spec, cluster.place.at("spec")
        yield from check_unique("instance name", ((each.name, at) for each, at in cluster.entries))
        yield from check_unique("plugin", ((each.name, at) for each, at in place.at("plugins").each(spec.plugins)))
        yield from _check_tag_strategy(cluster)
        for instance, at in cluster.placed_instances():
            if instance.name in RESERVED:
                yield at.at("name").error(f"The name '{instance.name}' is Pilotage's own. Rename the instance.")
        if spec.code and spec.code != cluster.code:
            yield place.at("code").warning("metadata.code differs from this code, and beats it. Remove this one.")
        branches_are_read = not (place.at("git", "branch").damaged or place.at("github", "branch").damaged)
        if spec.git and spec.github and spec.git.branch != spec.github.branch and branches_are_read:
            message = f"github's branch '{spec.github.branch}' is not git's, '{spec.git.branch}'. Make them agree."
            yield place.at("github", "branch").error(message)


def _code_place(cluster: Cluster) -> Place:
    return cluster.place.at("metadata" if cluster.document.metadata.code else "spec", "code")


def _check_tag_strategy(cluster: Cluster) -> Iterator[Problem]:
    oci, place = cluster.document.spec.oci, cluster.place.at("spec", "oci")
    if oci is None:
        return
    if oci.tag_strategy == "cluster" and not cluster.code and not cluster.place.at("metadata").damaged:
        yield place.at("tag_strategy").error("The tag strategy `cluster` needs the cluster's code. Add metadata.code.")
    if oci.tag_strategy == "manual" and not oci.tag and not place.at("tag").damaged:
        yield place.at("tag_strategy").error("The tag strategy `manual` needs a tag. Add spec.oci.tag.")
