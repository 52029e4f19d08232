"""`postBuild`: where each variable's value comes from."""

import base64

import pytest

from pilotage import kyaml
from tests.importing.trees import Imported, config, deployment, ks, thing
from tests.support.mapping import add_connector
from tests.support.plans import config as live_config

FILE = "clusters/home/apps.yaml"


def using(objects, *entries, beside=(), **substitute):
    entries = [{"kind": kind, "name": name, "optional": name.startswith("maybe")} for kind, name in entries]
    web = ks("web", postBuild={"substituteFrom": entries, "substitute": substitute})
    return {FILE: [web, *beside], "apps/web/a.yaml": objects}


def place(imported, name, instance="web"):
    reference = imported.spec(instance).values[name].reference
    return reference.type, reference.address.path, reference.address.key, reference.default


def test_later_entries_win_and_no_secret_is_copied():
    beside = [
        config("first", "flux-system", a="1", b="1", c="1", pin="1"),
        config("second", "flux-system", b="2", c="2"),
        config("second", "other", b="wrong"),
        thing("Secret", "keys", "flux-system", stringData={"pin": "hunter2"}),
    ]
    entries = [("ConfigMap", "first"), ("ConfigMap", "second"), ("Secret", "keys")]

    imported = Imported(using(config(a="${a} ${b} ${c}", pin="${pin}"), *entries, beside=beside, c="3"))

    assert imported.render()["ConfigMap default/settings"]["data"]["a"] == "1 2 3"
    assert place(imported, "pin") == ("kubernetes", "secret/flux-system/keys", "pin", None)
    assert not any(b"hunter2" in content for content in imported.result.added.values())
    assert "copied to cluster.yaml" in imported.said(FILE)


def test_what_only_the_cluster_has_is_read_from_there():
    objects = [config(a="${ZONE} ${API_TOKEN} ${MODE:=calm}"), deployment(replicas="${COUNT:=2}")]

    imported = Imported(using(objects, ("ConfigMap", "vars"), ("Secret", "keys"), ("Secret", "maybe")))

    assert place(imported, "ZONE") == ("kubernetes", "configmap/flux-system/vars", "ZONE", None)
    assert place(imported, "API_TOKEN") == ("kubernetes", "secret/flux-system/keys", "API_TOKEN", None)
    assert place(imported, "MODE")[3] == ""
    assert imported.render()["Deployment default/web"]["spec"]["replicas"] == 2
    assert "defaults are used for COUNT" in imported.said(FILE)
    assert "Only the cluster knows which" in imported.said(FILE)


def test_an_external_secret_tells_its_keys():
    spec = {"target": {"name": "keys"}, "data": [{"secretKey": "DOMAIN", "remoteRef": {"key": "a"}}]}
    beside = [thing("ExternalSecret", "a", "flux-system", "external-secrets.io/v1", spec=spec)]

    imported = Imported(using(config(a="${DOMAIN}", b="${SIZE:=5Gi}"), ("Secret", "keys"), beside=beside))

    assert place(imported, "DOMAIN")[1] == "secret/flux-system/keys"
    assert imported.render()["ConfigMap default/settings"]["data"]["b"] == "5Gi"


def test_a_secret_in_a_name_waits_for_a_plain_value():
    imported = Imported(using(config("${DOMAIN/./-}-tls"), ("Secret", "keys")))

    assert imported.render() == {}
    assert "for want of a value for DOMAIN" in imported.said(FILE)
    file = "clusters/home/cluster.yaml"
    given = imported.tree[file].replace(b"enabled: false", b"values: {DOMAIN: example.org}")
    assert imported.edited({file: given}).render().keys() == {"ConfigMap default/example-org-tls"}


def test_a_parents_variables_reach_its_children():
    def child(name, value):
        return ks(name, "./apps/web", targetNamespace=name, postBuild={"substitute": {"v": value}})

    parent = ks(
        "all",
        "./children",
        postBuild={"substitute": {"a": "1"}, "substituteFrom": [{"kind": "Secret", "name": "keys"}]},
    )
    children = [child("plain", "x${a}"), child("alias", "${PIN}"), child("mixed", "x${PIN}"), ks("lost", "./${PIN}")]

    imported = Imported({FILE: parent, "children/all.yaml": children, "apps/web/a.yaml": config(a="${v}")})

    assert imported.render()["ConfigMap plain/settings"]["data"] == {"a": "x1"}
    assert place(imported, "v", "alias") == ("kubernetes", "secret/flux-system/keys", "PIN", "")
    assert "mixed is switched off" in imported.said("children/all.yaml")
    assert "gets its `path` from a secret" in imported.said("children/all.yaml")


def test_with_no_variable_at_all_nothing_is_substituted():
    imported = Imported(using(config(a="${HOME}")))

    assert imported.render()["ConfigMap default/settings"]["data"] == {"a": "${HOME}"}


def test_a_variable_called_namespace_is_kept_only_where_it_can_be():
    files = using(config(namespace="${namespace}"), namespace="shop")
    assert Imported(files).render().keys() == {"ConfigMap shop/settings"}

    files = using(config(a="${namespace}"), other="1")
    assert "its variable `namespace`" in Imported(files).said(FILE)


def test_assumed_keys_and_the_objects_to_allow_are_listed_once():
    names = ("one", "two")
    entries = {"substituteFrom": [{"kind": "Secret", "name": "keys"}]}
    files = {f"apps/{name}/a.yaml": config(name, a="${DS_PROM} ${DOMAIN}") for name in names}

    said = Imported(files | {FILE: [ks(name, namespace=name, postBuild=entries) for name in names]}).said(FILE)

    assert said.count("DOMAIN, DS_PROM") == said.count("may read `secret/one/keys`, `secret/two/keys`") == 1


@pytest.mark.slow
def test_a_missing_key_is_empty_text_and_a_missing_object_only_if_it_is_optional(site):
    namespace, files = site.namespace, {}
    for name in ("vars", "gone", "maybe"):
        entries = {"substituteFrom": [{"kind": "ConfigMap", "name": name, "optional": name == "maybe"}]}
        files[f"clusters/lab/{name}.yaml"] = ks(name, None, namespace, targetNamespace=namespace, postBuild=entries)
        files[f"apps/{name}/a.yaml"] = thing("Secret", name, stringData={"all": "a${ZONE}-${DS_PROM}"})
    site.kubectl_apply(live_config("vars", ZONE="north"))
    add_connector(site, "kubernetes", {"allowed": [f"configmap/{namespace}/*"]})
    site.upload(dict(Imported(files).tree))
    site.connect(site.kubeconfig)

    plan = site.plan()
    plan.apply()

    assert f"The cluster has no `configmap/{namespace}/gone`" in str(plan.causes)
    assert not site.live(thing("Secret", "gone"))
    made = [base64.b64decode(site.live(thing("Secret", name))["data"]["all"]) for name in ("vars", "maybe")]
    assert made == [b"anorth-", b"a-"]


@pytest.mark.slow
def test_a_plan_reads_them_through_their_connectors(site, sops):
    namespace = site.namespace
    secret = kyaml.dump(thing("Secret", "keys", namespace, stringData={"PIN": "0012"}))
    entries = [{"kind": "ConfigMap", "name": "vars"}, {"kind": "Secret", "name": "keys"}]
    wanted = thing("Secret", "made", stringData={"all": "${ZONE} ${PIN} ${MODE:=calm}"})
    files = {
        "clusters/lab/web.yaml": ks(
            "web", None, namespace, targetNamespace=namespace, postBuild={"substituteFrom": entries}
        ),
        "clusters/lab/keys.yaml": sops.encrypt(secret, "--encrypted-regex", "^stringData$"),
        "apps/web/a.yaml": wanted,
    }
    site.kubectl_apply(live_config("vars", ZONE="north"))
    add_connector(site, "sops", sops.config)
    add_connector(site, "kubernetes", {"allowed": [f"configmap/{namespace}/vars"]})
    site.upload(dict(Imported(files).tree))
    site.connect(site.kubeconfig)

    site.plan().apply()

    assert base64.b64decode(site.live(wanted)["data"]["all"]) == b"north 0012 calm"
