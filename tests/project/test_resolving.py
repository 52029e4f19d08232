import pytest

from pilotage.project.model import UnknownClusterError
from pilotage.project.resolved import ResolvedCluster
from pilotage.project.resolving import resolve_cluster
from tests.project.builders import app, cluster, document, load, resolve, template
from tests.project.every_field import EVERY_FIELD

STATEFUL = ("PersistentVolumeClaim", "Secret", "ConfigMap")


def overriding(fields):
    return cluster(f"templates: [{{name: web, kustomizations: {{app: {{{fields}}}}}}}]")


def test_it_survives_json():
    resolved = resolve(EVERY_FIELD)
    assert ResolvedCluster.model_validate_json(resolved.model_dump_json()) == resolved
    assert ResolvedCluster.model_validate(resolved.model_dump(mode="json")) == resolved


def test_a_kustomization_is_worked_out():
    second, own = resolve(EVERY_FIELD).instances[-1].kustomizations
    assert (second.enabled, second.path, second.prune, second.wait) == (True, "templates/web/app", False, False)
    assert (own.create_namespace, own.force_namespace, own.components) == (False, True, ("templates/web/extra",))
    assert (own.images[0].new_tag, own.health_checks[0].namespace) == ("1.20", "web")
    assert [(each.name, each.namespace) for each in own.raw_depends_on] == [("crds", "platform")]


def test_what_plans_cannot_do_is_named():
    resolved = resolve(EVERY_FIELD)
    for notice, subject in zip(resolved.notices, ["web/app", "k0s", "flux.controllers"], strict=True):
        assert subject in notice


def test_an_unknown_cluster():
    with pytest.raises(UnknownClusterError, match="Did you mean 'prod'"):
        resolve_cluster(load(), "prd")


def test_a_disabled_instance_disables_its_kustomizations():
    assert not app(cluster("templates: [{name: web, enabled: false, kustomizations: {app: true}}]")).enabled


def test_times_come_from_the_kustomization_then_the_cluster_then_the_project():
    defaults = "defaults: {flux_reconciliation_timeout: 7m, flux_reconciliation_retry_interval: 1.5s}"
    (web,) = resolve(
        {"kustodian.yaml": document("Project", "shop", defaults)},
        cluster("defaults: {flux_reconciliation_timeout: 9m}\ntemplates: [{name: web}]"),
        template("web", "timeout: 1h30m, retry_interval: 500ms", ""),
    ).instances
    assert [(each.timeout, each.retry_interval) for each in web.kustomizations] == [(5400, 0.5), (540, 1.5)]


@pytest.mark.parametrize(
    ("own", "override", "kinds"),
    [
        ("", "", STATEFUL),
        ("{mode: none}", "", ()),
        ("{mode: none}", "{mode: stateful}", STATEFUL),
        ("{mode: custom, keep_resources: [A]}", "", ("A",)),
        ("{mode: none, keep_resources: [A]}", "{mode: custom}", ("A",)),
        ("{mode: custom, keep_resources: [A]}", "{mode: custom, keep_resources: [B]}", ("B",)),
    ],
)
def test_preservation(own, override, kinds):
    assert app(template("web", f"preservation: {own}"), overriding(f"preservation: {override}")).keep_kinds == kinds


def test_an_instance_replaces_the_path_and_overlays():
    resolved = app(
        template("web", "images: [{name: a}], patches: [{patch: a}], common_metadata: {labels: {a: b}}"),
        template("other"),
        overriding("path: /templates/other/app, components: [..], images: [{name: b}], patches: []"),
    )
    assert (resolved.path, resolved.components) == ("templates/other/app", ("templates/other",))
    assert ([image.name for image in resolved.images], resolved.patches) == (["b"], ())
    assert resolved.common_metadata.labels == {"a": "b"}


def test_scheduling_maps_merge_and_the_rest_is_replaced():
    spec = """
        scheduling:
          node_selector: {arch: arm64, disk: hdd}
          priority_class: low
          resources: {limits: {cpu: 1, memory: 1Gi}}
          tolerations: [{key: a}]
          affinity: {pod: {required: [{topology_key: zone}]}}
          workloads: {web: {priority_class: high}}
        templates:
          - name: web
            scheduling: {node_selector: {disk: ssd}, tolerations: [], affinity: {node: {required: []}}}
            kustomizations:
              app: {scheduling: {resources: {limits: {cpu: 2}}, workloads: {web: {kind: Job}}}}
    """
    assert app(cluster(spec)).scheduling.model_dump(mode="json", exclude_defaults=True) == {
        "node_selector": {"arch": "arm64", "disk": "ssd"},
        "priority_class": "low",
        "resources": {"limits": {"cpu": "2", "memory": "1Gi"}},
        "tolerations": [],
        "affinity": {"node": {"required": []}},
        "workloads": {"web": {"priority_class": "high", "kind": "Job"}},
    }


@pytest.mark.parametrize(("own", "priority"), [("{priority_class: b}", None), ("{disabled: false}", "a")])
def test_disabled_scheduling_is_inherited(own, priority):
    spec = f"scheduling: {{disabled: true, priority_class: a}}\ntemplates: [{{name: web, scheduling: {own}}}]"
    scheduling = app(cluster(spec)).scheduling
    assert (scheduling and scheduling.priority_class) == priority
