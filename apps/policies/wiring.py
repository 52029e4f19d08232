"""How policies join a cluster's inputs: installed ones as instances, and mutations as a mark on all the others."""

from collections.abc import Iterator

from apps.clusters.models import Cluster
from apps.policies.models import Policy, Waiver
from pilotage.policy.instances import module_instance, rule_instance
from pilotage.policy.modes import Mode, Modes
from pilotage.policy.rules import Rule
from pilotage.project.resolved import ResolvedCluster, ResolvedInstance


def with_policies(cluster: Cluster, resolved: ResolvedCluster) -> ResolvedCluster:
    rows = Policy.objects.current().on(cluster).select_related("module").defer("module__code", "text")
    if not (policies := list(rows.prefetch_related("settings"))):
        return resolved
    instances = resolved.instances
    if mutators := tuple(_mutators(cluster, policies)):
        instances = tuple(each.model_copy(update={"mutators": mutators}) for each in instances)
    taken = {each.name for each in instances}
    installed = list(_installed(cluster, policies))
    clashes = tuple(
        f"The policy {each.name} cannot be installed, as the project has an instance of that name. Rename that."
        for each in installed
        if each.name in taken
    )
    instances = (*(each for each in installed if each.name not in taken), *instances)
    return resolved.model_copy(update={"instances": instances, "unsupported": resolved.unsupported + clashes})


def _mutators(cluster: Cluster, policies: list[Policy]) -> Iterator[str]:
    """A change to any of these makes every instance pending, since it may change what they apply."""
    for policy in policies:
        is_applied = policy.mode_in(cluster.environment_id) in (Mode.ENFORCE, Mode.WARN)
        if policy.module and is_applied and any(each.action == "mutate" for each in policy.bindings):
            yield f"{policy.name}@{policy.module.digest[:16]}"


def _installed(cluster: Cluster, policies: list[Policy]) -> Iterator[ResolvedInstance]:
    """An exception stays in an instance until the sweep has removed it, so that the clock alone changes no inputs."""
    waivers: list[Waiver] = list(cluster.waivers.all())
    native = set(cluster.rule_installations.values_list("policy", flat=True))
    for policy in (each for each in policies if each.pk in native):
        rule, mode = Rule(policy.native_name, policy.rule.spec), policy.mode_in(cluster.environment_id)
        own = [each.called(rule.name) for each in waivers if each.policy_id == policy.pk]
        if instance := rule_instance(rule, mode, own):
            yield instance
    for installation in cluster.module_installations.select_related("module"):
        module = installation.module
        capabilities = {each.pk: each for each in policies if each.module_id == module.pk}
        modes = Modes(
            {each.own_name: each.mode_in(cluster.environment_id) for each in capabilities.values()},
            tuple(
                each.called(capabilities[each.policy_id].own_name) for each in waivers if each.policy_id in capabilities
            ),
        )
        yield module_instance(module.description, module.code, installation.options, installation.credentials, modes)
