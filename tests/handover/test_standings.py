import pytest

from pilotage.handover.advice import next_step
from pilotage.handover.kustomizations import Kustomization, key_of_entry
from pilotage.handover.standings import standings_of
from pilotage.objects import ObjectKey
from pilotage.plan.model import Owned
from pilotage.project.resolved import KustomizationRef
from tests.handover.playing import entry_of, kustomization
from tests.support.access import manifest


def live(name, *objects, depends_on=(), **spec):
    status = {"inventory": {"entries": [entry_of(each) for each in objects]}}
    return Kustomization(kustomization("f", name, depends_on, **spec) | {"status": status})


def config(name):
    return manifest("v1", "ConfigMap", "apps", name)


def orders(*kustomizations, **held):
    owners = {name: KustomizationRef(instance=instance, kustomization="app") for name, instance in held.items()}
    inventory = {(key := ObjectKey.of(config(name))): Owned(key, "v1", owner) for name, owner in owners.items()}
    return {ref[2:]: each.order for ref, each in standings_of(kustomizations, {}, inventory, {}).items()}


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        ("apps_web_apps_Deployment", ("apps", "Deployment", "apps", "web")),
        ("_apps__Namespace", ("", "Namespace", "", "apps")),
        (
            "_system__a_rbac.authorization.k8s.io_ClusterRole",
            ("rbac.authorization.k8s.io", "ClusterRole", "", "system:a"),
        ),
        ("nonsense", None),
    ],
)
def test_an_inventory_entry_is_read_as_flux_writes_it(entry, key):
    assert key_of_entry(entry) == key


def test_children_and_dependents_go_first_at_any_depth():
    leaves = live("db"), live("web", depends_on=["db", "gone"])
    team = live("team", *(each.live for each in leaves))
    root = live("root", team.live, kustomization("f", "root"))

    assert list(orders(root, team, *leaves).items()) == [("web", 1), ("db", 2), ("team", 3), ("root", 4)]


def test_a_cycle_through_a_shared_instance_is_broken_where_it_is():
    a, b, c = live("a", config("a")), live("b", depends_on=["a"]), live("c", config("c"), depends_on=["b"])

    found = orders(live("0", a.live), a, b, c, a="both", c="both")

    assert found["a"] == found["c"] < found["0"]
    assert None not in found.values()


def test_the_inventory_of_one_for_another_cluster_says_nothing_of_this_one():
    remote = live("edge", config("a"), kubeConfig={"secretRef": {"name": "edge"}})

    (standing,) = standings_of([remote], {}, {}, {}).values()

    assert (standing.state, standing.order, standing.unrendered) == ("remote", None, [])
    assert "another cluster" in next_step(standing)
