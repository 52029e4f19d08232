"""What a cluster has from Pilotage, and Flux has no way to say."""

from collections.abc import Iterator

from pilotage.flux.model import Limit
from pilotage.flux.source import LATEST, followed_tag, sharing_repository
from pilotage.flux.units import defaults_of
from pilotage.project.model import Cluster, Project
from pilotage.project.resolved import ResolvedCluster, ResolvedInstance
from pilotage.wording import listed


def leftovers(project: Project, resolved: ResolvedCluster) -> Iterator[Limit]:
    cluster = project.cluster(resolved.name)
    instances = [each for each in resolved.instances if each.enabled]
    for instance in instances:
        yield from _of_instance(instance)
        if needs := resolved.needs.get(instance.name):
            yield Limit("nodes", instance.name, f"Flux does not check that the cluster has {listed(map(str, needs))}.")
    if any(each.mutators for each in instances):
        message = "The policies that edit objects in a plan do not run. Install them in the cluster, or edit the files."
        yield Limit("policies", "", message)
    if project.policies:
        yield Limit("policies", "", f"Flux does not check the project's rules: {listed(project.policies)}.")
    if plugins := [each.name for each in cluster.document.spec.plugins]:
        yield Limit("plugins", "", f"Flux does not run the cluster's plugins: {listed(plugins)}.")


def source_limits(project: Project, cluster: Cluster, tag: str) -> Iterator[Limit]:
    """`tag` is the one that was asked for, if any."""
    if cluster.document.spec.oci is None:
        defaults, git = defaults_of(project, cluster), cluster.document.spec.git
        assert git
        yield Limit(
            "source",
            "",
            f"Make the GitRepository {defaults.flux_namespace}/{defaults.oci_repository_name} yourself, for the branch "
            f"{git.branch} of {git.owner}/{git.repository}. The cluster's file does not say on which host that is.",
        )
    elif not tag:
        followed = followed_tag(cluster)
        if any(each is not cluster and followed_tag(each) == followed for each in sharing_repository(project, cluster)):
            advice = "Export with the tag that was published, or give" if followed == LATEST else "Give"
            yield Limit(
                "source",
                "",
                f"Another cluster follows the tag {followed} of the same repository, so publishing one moves both. "
                f"{advice} each cluster a tag of its own.",
            )


def _of_instance(instance: ResolvedInstance) -> Iterator[Limit]:
    name = instance.name
    if instance.injections:
        secrets = listed(each.secret_name for each in instance.injections)
        message = (
            f"Flux does not inject the Secret {secrets}, so its workloads would lose it. "
            "Write the `env`, `envFrom` or volumes into the manifests."
        )
        yield Limit("injections", name, message)
    if instance.installs_policy:
        yield Limit("policies", name, "This installed policy is not exported. Download its manifests, and apply them.")
    for each in instance.kustomizations:
        if each.nodes:
            yield Limit("nodes", "", "Flux does not set the labels, taints and annotations of nodes.")
        if each.sign_in:
            yield Limit("sign-in", name, "Flux does not keep the identity provider's Secret up to date.")
        if each.secret:
            secret = f"{each.secret.namespace}/{each.secret.name}"
            yield Limit("secrets", name, f"Flux does not make the Secret {secret}. Keep the one there, or make it.")
        if each.enabled and each.auth:
            message = f"Flux does nothing with its `auth`. `pilotage export {each.auth.provider}` gives the file."
            yield Limit("sign-in", f"{name}/{each.name}", message)
