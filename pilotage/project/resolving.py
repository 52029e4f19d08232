"""From a valid project to one cluster with every value, default and reference worked out."""

from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType

from pilotage.project.charts import resolve_chart
from pilotage.project.declarations import NAMESPACE
from pilotage.project.dependencies import InstanceIndex, split, walk
from pilotage.project.k0s import PLUGIN_NAMES
from pilotage.project.merging import keep_kinds, lay_over, merge_overlay, merge_scheduling
from pilotage.project.model import Cluster, Project, Template, locate
from pilotage.project.node_instance import node_instances, node_needs
from pilotage.project.resolved import (
    KustomizationRef,
    ResolvedCluster,
    ResolvedInstance,
    ResolvedKustomization,
    Value,
)
from pilotage.project.scalars import seconds
from pilotage.project.schema.cluster import Instance
from pilotage.project.schema.template import Kustomization, RawDependency
from pilotage.project.secret_instances import own_secret_instances
from pilotage.project.store_references import reference_of, store_substitutions
from pilotage.secrets.references import SecretError

Overrides = Mapping[str, Mapping[str, str]]


def resolve_cluster(
    project: Project, cluster_name: str, overrides: Overrides = MappingProxyType({})
) -> ResolvedCluster:
    """Resolve the cluster of that name or code. `overrides` holds values by instance, then by variable."""
    cluster = project.cluster(cluster_name)
    resolver = _Resolver(project, cluster, overrides)
    instances = {instance.name: resolver.instance(instance) for instance in cluster.instances}
    # Two instances may each need a part of the other. Then only their kustomizations have an order.
    order, _ = walk(
        {
            name: [ref.instance for each in instance.kustomizations for ref in each.depends_on]
            for name, instance in instances.items()
        }
    )
    ordered = (*node_instances(cluster), *own_secret_instances(cluster), *(instances[name] for name in order))
    return ResolvedCluster(
        name=cluster.name,
        instances=ordered,
        notices=_notices(cluster, ordered),
        needs=node_needs(cluster, project.templates),
        sign_in=cluster.document.spec.sign_in,
    )


class _Resolver:
    def __init__(self, project: Project, cluster: Cluster, overrides: Overrides) -> None:
        self._tree, self._templates = project.tree, project.templates
        self._cluster = cluster
        self._spec = cluster.document.spec
        self._overrides = overrides
        self._defaults = lay_over(project.document.spec.defaults, self._spec.defaults)
        self._index = InstanceIndex(cluster.instances)
        self._given = {each.name: cluster.given(each.name) for each in cluster.instances}
        self._scheduling = [layer.document.spec.scheduling for layer in cluster.layers]

    def instance(self, instance: Instance) -> ResolvedInstance:
        template = self._templates[instance.template_name]
        resolved = {each.name: self._kustomization(instance, template, each) for each in template.kustomizations}
        order, _ = walk(
            {
                name: [ref.kustomization for ref in each.depends_on if ref.instance == instance.name]
                for name, each in resolved.items()
            }
        )
        return ResolvedInstance(
            name=instance.name,
            template=template.name,
            enabled=instance.enabled,
            kustomizations=tuple(resolved[name] for name in order),
        )

    def _kustomization(self, instance: Instance, template: Template, own: Kustomization) -> ResolvedKustomization:
        override = instance.override(own.name)
        overlay = merge_overlay(own, override)
        path = locate(template.folder, override.path or own.path)
        values = {name: self._value(instance, value) for name, value in template.declared[own.name].items()}
        for name, substitution in store_substitutions(template, own).items():
            # Validation has refused a reference that is incomplete, unless nothing reads it.
            with suppress(SecretError):
                reference = reference_of(substitution, template, self._cluster)
                values[name] = values[name].model_copy(update={"reference": reference})
        namespace = values[NAMESPACE].text or "default"
        return ResolvedKustomization(
            name=own.name,
            enabled=instance.deploys(own),
            path=path,
            namespace=namespace,
            create_namespace=own.namespace.create if own.namespace else True,
            force_namespace=own.namespace.force if own.namespace else False,
            substitute=own.substitute,
            values=values,
            components=tuple(locate(path, component) for component in overlay.components or ()),
            patches=overlay.patches or (),
            images=overlay.images or (),
            scalar_edits={
                name: literal.edit(text)
                for name, literal in template.literals.items()
                if (text := values[name].text) is not None and text != literal.value
            },
            common_metadata=overlay.common_metadata,
            scheduling=merge_scheduling(*self._scheduling, instance.scheduling, override.scheduling),
            depends_on=self._depends_on(instance, own),
            raw_depends_on=tuple(each.raw for each in own.depends_on if isinstance(each, RawDependency)),
            prune=own.prune,
            wait=own.wait,
            timeout=seconds(own.timeout or self._defaults.flux_reconciliation_timeout),
            retry_interval=seconds(own.retry_interval or self._defaults.flux_reconciliation_retry_interval),
            keep_kinds=keep_kinds(own.preservation, override.preservation),
            health_checks=tuple(
                check.model_copy(update={"namespace": check.namespace or namespace}) for check in own.health_checks
            ),
            health_check_exprs=own.health_check_exprs,
            auth=own.auth,
            chart=resolve_chart(self._tree, template, own.chart, instance.name, path, values) if own.chart else None,
        )

    def _value(self, instance: Instance, declared: Value) -> Value:
        value, name = declared, declared.name
        if given := self._given[instance.name].get(name):
            update = {"text": given.text, "project_text": given.text, "origin": given.origin, "group": given.group}
            value = value.model_copy(update=update)
        overrides = self._overrides.get(instance.name, {})
        if name in overrides:
            return value.model_copy(update={"text": overrides[name], "origin": "override", "group": ""})
        return value

    def _depends_on(self, instance: Instance, kustomization: Kustomization) -> tuple[KustomizationRef, ...]:
        """Something disabled may depend on what the cluster lacks. That dependency is left out."""
        refs = []
        for owner, name in (split(each) for each in kustomization.depends_on if isinstance(each, str)):
            targets = self._index.candidates(owner) if owner else [instance]
            if len(targets) == 1 and name in self._templates[targets[0].template_name].declared:
                refs.append(KustomizationRef(instance=targets[0].name, kustomization=name))
        return tuple(dict.fromkeys(refs))


def _notices(cluster: Cluster, instances: tuple[ResolvedInstance, ...]) -> tuple[str, ...]:
    spec = cluster.document.spec
    notices = []
    with_auth = [
        f"{instance.name}/{each.name}"
        for instance in instances
        for each in instance.kustomizations
        if each.enabled and each.auth and not spec.sign_in.delivery(each.auth.provider)
    ]
    if with_auth:
        notices.append(
            f"Plans do not deliver the `auth` of {', '.join(with_auth)} to an identity provider. "
            "Download it from the cluster's Sign-in page, or have it delivered as a Secret."
        )
    onepassword, doppler = cluster.stores.onepassword, cluster.stores.doppler
    if onepassword and onepassword.service_account_token:
        notices.append("Plans sign in to 1Password with its connector, not with `service_account_token`.")
    if doppler and doppler.service_token:
        notices.append("Plans sign in to Doppler with its connector, not with `service_token`.")
    if any(each.name in PLUGIN_NAMES for each in spec.plugins):
        notices.append("Plans do not install k0s. Download k0sctl.yaml from the cluster's Nodes page, and run k0sctl.")
    if plugins := [each.name for each in spec.plugins if each.name not in PLUGIN_NAMES]:
        notices.append(f"Plans do not run the cluster's plugins: {', '.join(plugins)}.")
    if spec.flux and spec.flux.controllers:
        notices.append("Plans do not apply the settings for Flux's controllers in `flux.controllers`.")
    return tuple(notices)
