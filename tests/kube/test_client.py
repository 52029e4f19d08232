import threading

import pytest

from pilotage.kube import client as client_module
from pilotage.kube.discovery import Resource
from pilotage.kube.errors import ApiError, ForbiddenError, KubeError
from pilotage.kube.transport import MAX_IN_FLIGHT
from tests.support.access import CONFIG_MAPS, certificate_user, config_map, connect, edited, manifest, put


def test_an_object_is_applied_read_patched_and_deleted(kube, live_namespace):
    written = kube.apply(CONFIG_MAPS, config_map(live_namespace, a="1")).object
    assert written["metadata"]["managedFields"][0]["manager"] == "pilotage"
    kube.patch(CONFIG_MAPS, live_namespace, "settings", {"data": {"b": "2"}})
    kube.patch(CONFIG_MAPS, live_namespace, "settings", [{"op": "remove", "path": "/data/a"}])
    assert kube.get(CONFIG_MAPS, live_namespace, "settings")["data"] == {"b": "2"}

    kube.delete(CONFIG_MAPS, live_namespace, "settings", uid=written["metadata"]["uid"])
    assert kube.get(CONFIG_MAPS, live_namespace, "settings") is None
    with pytest.raises(ApiError) as gone:
        kube.delete(CONFIG_MAPS, live_namespace, "settings", uid=written["metadata"]["uid"])
    assert (gone.value.status, gone.value.reason) == (404, "NotFound")


def test_dry_runs_write_nothing(kube, live_namespace):
    put(kube, config_map(live_namespace, a="1"))
    assert kube.apply(CONFIG_MAPS, config_map(live_namespace, a="2"), dry_run=True).object["data"] == {"a": "2"}
    kube.patch(CONFIG_MAPS, live_namespace, "settings", {"data": {"a": "3"}}, dry_run=True)
    kube.create(CONFIG_MAPS, config_map(live_namespace, "other"), dry_run=True)
    assert kube.get(CONFIG_MAPS, live_namespace, "settings")["data"] == {"a": "1"}
    assert kube.get(CONFIG_MAPS, live_namespace, "other") is None


def test_a_delete_spares_an_object_that_is_not_the_one_meant(kube, live_namespace):
    uid = put(kube, config_map(live_namespace))["metadata"]["uid"]
    for preconditions in ({"uid": "another"}, {"uid": uid, "resource_version": "1"}):
        with pytest.raises(ApiError) as refusal:
            kube.delete(CONFIG_MAPS, live_namespace, "settings", **preconditions)
        assert refusal.value.status == 409
    assert kube.get(CONFIG_MAPS, live_namespace, "settings")


def test_an_unforced_apply_names_the_field_in_conflict(kube, live_namespace):
    kube.apply(CONFIG_MAPS, config_map(live_namespace, a="1"), manager="other")
    with pytest.raises(ApiError) as refusal:
        kube.apply(CONFIG_MAPS, config_map(live_namespace, a="2"), force=False)
    assert [cause["field"] for cause in refusal.value.causes] == [".data.a"]


def test_any_text_survives_an_apply(kube, live_namespace):
    data = {"emoji": "ship 🚢 café", "odd": "a\x7fb\x85c\x9f\u2028 d\u2029\ufeff\ufffe\uffff\x00\t\r\n", "y": "1e3"}
    assert put(kube, config_map(live_namespace, **data))["data"] == data


def test_half_a_character_is_refused(kube, live_namespace):
    with pytest.raises(KubeError, match="JSON cannot carry"):
        put(kube, config_map(live_namespace, a="\ud83d"))


def test_a_name_is_never_read_as_part_of_the_address(kube, live_namespace):
    name = "read: é?x=1#all"
    role = manifest("rbac.authorization.k8s.io/v1", "Role", live_namespace, name)
    assert put(kube, role)["metadata"]["name"] == name


@pytest.mark.parametrize(("space", "name"), [("a", ""), ("a", ".."), ("a", "b/c"), ("..", "b"), ("", "b")])
def test_a_name_that_would_address_something_else_is_not_sent(proxy, proxied, space, name):
    with pytest.raises(KubeError, match=r"cannot be a name|has no namespace"):
        proxied.delete(CONFIG_MAPS, space, name, uid="1")
    assert proxy.requests == []


def test_a_list_is_paged_filtered_and_typed(proxy, proxied, live_namespace, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    for name in "abcdef":
        wanted = config_map(live_namespace, name)
        wanted["metadata"]["labels"] = {"ours": str(name != "c")}
        proxied.apply(CONFIG_MAPS, wanted)
    proxy.reset()
    found = list(proxied.list(CONFIG_MAPS, live_namespace, labels="ours=True", fields="metadata.name!=a"))
    assert [item["metadata"]["name"] for item in found] == ["b", "d", "e", "f"]
    assert {(item["apiVersion"], item["kind"]) for item in found} == {("v1", "ConfigMap")}
    assert len(proxy.requests) > 1


def test_a_large_answer_is_read_compressed(proxy, proxied, live_namespace):
    put(proxied, config_map(live_namespace, big="x" * 300_000))
    assert proxied.get(CONFIG_MAPS, live_namespace, "settings")["data"] == {"big": "x" * 300_000}
    assert proxy.requests[-1].headers["Accept-Encoding"] == "gzip"


def test_warnings_come_with_the_object(kube, live_namespace):
    written = kube.create(CONFIG_MAPS, config_map(live_namespace) | {"café": 1, "typo": 2})
    assert written.warnings == ('unknown field "café"', 'unknown field "typo"')


def test_a_missing_right_is_named(lab, namespace):
    kubeconfig = edited(lab.kubeconfig, user=certificate_user(lab, "viewer"))
    with connect(kubeconfig) as client, pytest.raises(ForbiddenError) as refusal:
        client.get(Resource("apps/v1", "Deployment", "deployments", namespaced=True), namespace, "web")
    assert refusal.value.lacks_right
    assert str(refusal.value).startswith(
        f'The user "viewer" may not get deployments.apps in the namespace "{namespace}". Grant'
    )


@pytest.mark.parametrize(
    "fields", [{"stringData": {"pin": 987654321}}, {"data": {"bad key 987654321": ""}, "type": "kubernetes.io/tls"}]
)
def test_the_refusal_of_a_secret_quotes_no_value(kube, live_namespace, fields):
    with pytest.raises(ApiError) as refusal:
        put(kube, manifest("v1", "Secret", live_namespace, "login", **fields))
    assert "may quote a secret" in str(refusal.value)
    assert refusal.value.server_message not in repr(refusal.value)


def test_a_pods_log_is_read_as_text(proxy, proxied):
    proxy.fail(200, path="/namespaces/shop/pods/web/log", body="café\n".encode() + b"\xff")
    assert proxied.pod_log("shop", "web", "app", previous=True, tail=5) == "café\n\ufffd"
    assert proxy.requests[0].query.items() >= {"container": "app", "previous": "true", "tailLines": "5"}.items()


def test_the_log_of_a_pod_that_is_gone_says_so(kube):
    with pytest.raises(ApiError, match='pods "web" not found'):
        kube.pod_log("default", "web")


def test_map_keeps_order_and_may_be_nested(kube):
    assert kube.map(lambda n: sum(kube.map(abs, [n, -n])), range(100)) == [2 * n for n in range(100)]


def test_map_fills_its_bound_and_no_more(kube):
    together = threading.Barrier(MAX_IN_FLIGHT, timeout=30)

    def thread_of(_):
        together.wait()
        return threading.get_ident()

    assert len(set(kube.map(thread_of, range(MAX_IN_FLIGHT * 3)))) == MAX_IN_FLIGHT


def test_map_stops_at_a_failure_and_leaves_nothing_running(kube):
    together = threading.Barrier(MAX_IN_FLIGHT, timeout=30)
    started, ended = [], []

    def fail(item):
        started.append(item)
        together.wait()
        ended.append(kube.request("GET", "/version"))
        raise LookupError(item)

    with pytest.raises(LookupError, match=r"^0$"):
        kube.map(fail, range(1000))
    assert len(started) == len(ended) == MAX_IN_FLIGHT
