import sys
from unittest.mock import Mock

import pytest

from pilotage.policy import PolicyError
from pilotage.policy.testing import Harness
from tests.support.access import config_map, manifest

MODULE = """
from datetime import timedelta

from pilotage.policy import Capability
from shop_counter import counter

shop = Capability("shop")
maps = shop.when("ConfigMap")


@maps.created_or_updated().in_namespace("shop").mutate
def label(request):
    request.set_label("example.com/team", "shop")
    counter.store["seen"] = request.user
    if "closed" in request.object["data"]:
        request.deny("closed", 409)


@maps.created().with_label("example.com/team").validate
def labelled(request):
    request.warn("it has a team")
    if "crash" in request.object["data"]:
        request.object["missing"]


@maps.updated().validate
def frozen(request):
    if request.object["data"] != request.old_object["data"] and "admins" not in request.groups:
        request.deny("it is frozen")


@maps.deleted().validate
def kept(request):
    request.deny(f"{request.name} stays")


@shop.when("Pod").created().mutate
def rearrange(request):
    first, second = request.containers()
    first["args"], second["args"] = ["b"], ["a", "b"]
    del request.object["spec"]["hostname"]


@shop.when("Secret").created().validate
def long_enough(request):
    request.warn(f"{request.namespace}: {len(request.secret_data['password'])} bytes")


@maps.created().reconcile
def copy(event):
    shop.cluster.apply(event.object)


@maps.with_name("held").finalize
def release(event):
    return event.attempt > 1


@shop.schedule(every=timedelta(hours=1))
def tick():
    shop.store["ticks"] = shop.store.get("ticks", "") + "."
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "shop_counter.py").write_text(
        "from pilotage.policy import Capability\ncounter = Capability('counter')\n"
    )
    (tmp_path / "module.py").write_text(MODULE)
    return tmp_path / "module.py"


@pytest.fixture
def module(path):
    return Harness(path)


def test_validators_see_what_mutations_made(module):
    sent = config_map("shop")
    result = module.create(sent)
    assert (result.allowed, result.ran, result.warnings) == (True, ["shop/label", "shop/labelled"], ["it has a team"])
    assert result.object["metadata"]["labels"] == {"example.com/team": "shop"}
    assert sent == config_map("shop")


def test_each_binding_that_missed_says_why(module):
    misses = module.create(config_map("bank")).misses
    assert misses["shop/label"] == "it is in the namespace bank, not in shop"
    assert misses["shop/labelled"] == "it lacks the label example.com/team"
    assert misses["shop/frozen"] == "the operation is CREATE, not UPDATE"
    assert misses["shop/rearrange"] == "it is a ConfigMap of v1, not a Pod"
    assert set(module.delete(config_map("kube-system")).misses.values()) == {"the webhooks leave out kube-system"}


def test_a_mutation_that_denies_ends_the_request(module):
    result = module.create(config_map("shop", closed="yes"))
    assert (result.allowed, result.code, result.message) == (False, 409, "shop/label: closed")
    assert result.misses["shop/labelled"] == "a mutation denied the request first"


def test_updates_and_deletions_have_the_old_object_and_the_sender(module):
    old, new = config_map("bank", a="1"), config_map("bank", a="2")
    assert module.update(old, new).message == "shop/frozen: it is frozen"
    assert module.update(old, new, groups=["admins"]).allowed
    assert module.delete(old).message == "shop/kept: settings stays"


def test_edits_of_lists_reach_the_result(module):
    containers = [{"args": ["a", "b", "c"]}, {"args": ["a"]}]
    result = module.create(manifest("v1", "Pod", "shop", "web", spec={"hostname": "web", "containers": containers}))
    assert result.object["spec"] == {"containers": [{"args": ["b"]}, {"args": ["a", "b"]}]}


def test_yaml_is_filled_in_as_the_api_server_would(module, tmp_path):
    (file := tmp_path / "secret.yaml").write_text("---\napiVersion: v1\nkind: Secret\nstringData: {password: four}\n")
    assert module.create(file).warnings == module.create(file.read_text()).warnings == ["default: 4 bytes"]


@pytest.mark.parametrize("source", ["pod.yaml", "", "kind: Pod", "{apiVersion: v1, kind: Pod}\n---\n{}"])
def test_anything_but_one_object_is_refused(module, source):
    with pytest.raises(PolicyError, match="Give one object"):
        module.create(source)


def test_a_crash_is_not_taken_for_a_denial(path, module):
    with pytest.raises(KeyError, match="missing"):
        module.create(config_map("shop", crash="yes"))
    result = Harness(path, raise_errors=False).create(config_map("shop", crash="yes"))
    assert (result.allowed, result.code) == (False, 500)


def test_each_harness_has_empty_stores_that_a_dry_run_leaves_alone(path, module):
    module.create(config_map("shop"), user="ann")
    module.create(config_map("shop"), user="bob", dry_run=True)
    assert dict(module.store("counter")) == {"seen": "ann"}
    assert dict(Harness(path).store("counter")) == {}


def test_events_reach_their_callbacks_with_a_stand_in_for_the_cluster(path):
    module = Harness(path, cluster=(cluster := Mock()))
    assert module.notify(config_map("shop"), "DELETED").misses == {"shop/copy": "the operation is DELETE, not CREATE"}
    assert module.notify(config_map("shop", a="1")).ran == ["shop/copy"]
    assert [each.args[0]["data"] for each in cluster.apply.call_args_list] == [{"a": "1"}]


def test_a_finalizer_holds_its_object_until_it_is_done(module):
    held = module.create(config_map("bank", "held")).object
    assert held["metadata"]["finalizers"] == ["module.policy.pilotage.dev/shop"]
    assert not module.finalize(held).released
    assert module.finalize(held, attempt=2).released


def test_a_schedule_runs_on_request(module):
    module.run_schedule("shop/tick")
    assert module.store("shop")["ticks"] == "."
    with pytest.raises(PolicyError, match="It has: shop/tick"):
        module.run_schedule("tick")
