"""From rows to the policies that hold for one cluster."""

from typing import Any

from django.utils import timezone

from apps.base.installation import keyring
from apps.clusters.models import Cluster
from apps.policies.models import Module, Policy
from apps.projects.fetching import access_of
from pilotage.objects import canonical
from pilotage.policy.modes import Mode, Modes
from pilotage.policy.policies import Policies
from pilotage.project import model
from pilotage.project.schema.policy import PolicySpec


def project_rule_name(project: object, rule: str) -> str:
    return f"{project}:{rule}"


def policies_of(cluster: Cluster, previewed: model.Project | None = None) -> Policies:
    """A preview has the rules of its own files, in the modes that are set for their names. It never brings a module."""
    rows = {row.name: row for row in Policy.objects.on(cluster).prefetch_related("settings")}
    if previewed is not None:
        _take_rules(cluster, previewed, rows)
    if not (current := [row for row in rows.values() if not row.retired]):
        return Policies()
    waivers = cluster.waivers.filter(expires_at__gt=timezone.now()).select_related("policy")
    modes = Modes(
        {row.name: _mode(row, cluster) for row in current}, tuple(each.called(each.policy.name) for each in waivers)
    )
    rules = tuple(row.rule for row in current if not row.module_id)
    programs = tuple(each.program for each in Module.objects.all())
    return Policies(rules, programs, modes, access_of(cluster.project))


def digest_of(policies: Policies) -> str:
    """Name all that decides what policies say, so that a plan need be judged again only when this has changed."""
    if not policies.kinds:
        return ""
    rules = {each.name: each.spec.model_dump(mode="json") for each in policies.rules}
    return keyring().fingerprint(
        canonical([rules, [each.code for each in policies.programs], policies.modes.as_json()])
    )


def _mode(row: Policy, cluster: Cluster) -> Mode:
    return row.mode_in(cluster.environment_id) if row.pk else Mode(row.declared_mode)


def _take_rules(cluster: Cluster, files: model.Project, rows: dict[str, Policy]) -> None:
    """Nothing is saved."""
    for row in rows.values():
        row.retired = row.project_id is not None
    for own_name, policy in files.policies.items():
        name, spec = project_rule_name(cluster.project, own_name), policy.document.spec
        row = rows.setdefault(name, Policy(name=name))
        row.spec, row.declared_mode, row.retired = stored_spec(spec), spec.mode, False


def stored_spec(spec: PolicySpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)
