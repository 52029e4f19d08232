"""What policies say of live objects."""

from tests.support.access import put
from tests.support.plans import App, config, deployment, marked
from tests.support.policies import add_module, add_rule, excuse, scanned, set_mode, succeeded
from tests.support.projects import document


def rows(found):
    return [(each["policy"], each["name"], each["result"], each["excused"]) for each in found]


def test_a_scan_finds_what_would_fail_whoever_made_it(site):
    site.deploy(web=[deployment(image="app:latest")])
    site.kubectl_apply(deployment("by-hand", image="tool:latest"), deployment("fine"))
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "1", "controller": True}
    made = marked(deployment("web-1", image="app:latest"), namespace=site.namespace, ownerReferences=[owner])
    put(site.kube, made | {"kind": "ReplicaSet"})
    add_rule(site, mode="audit")
    succeeded(excuse(site, "no-latest"))

    assert rows(scanned(site)) == [
        ("no-latest", "by-hand", "violation", False),
        ("no-latest", "web", "violation", True),
    ]
    assert site.client.get("policies/no-latest/").json()["failing"] == 1

    set_mode(site, "no-latest", "off")
    assert scanned(site) == []


def test_a_scan_mutates_before_it_validates_and_shows_no_secret(site):
    variables = {"key": {"default": "hunter2", "sensitive": True}}
    site.deploy(web=App(config(key="${key}"), variables=variables))
    add_module(
        site,
        f"""
        maps = guard.when("ConfigMap").created_or_updated().in_namespace("{site.namespace}").with_name("settings")
        maps.alias("label").mutate(lambda request: request.set_label("team", "shop"))
        maps.alias("check").validate(lambda request: request.has_label("team") or request.deny())
        maps.alias("quote").validate(lambda request: request.warn(request.object["data"]["key"]))
        """,
        mode="audit",
    )

    assert [each["message"] for each in scanned(site)] == ["Sets `metadata.labels.team`.", "********"]


def test_a_scan_masks_a_secret_that_was_copied_to_another_object(site):
    variables = {"key": {"default": "hunter2", "sensitive": True}}
    site.deploy(web=App(deployment(env=[{"name": "KEY", "value": "${key}"}]), variables=variables))
    for name, value in (("orphan", "hunter2"), ("plain", "hunter3")):
        left = deployment(name, env=[{"name": "KEY", "value": value}]) | {"kind": "ReplicaSet"}
        put(site.kube, marked(left, namespace=site.namespace))
    add_module(
        site,
        f"""
        sets = guard.when("ReplicaSet", group="apps").created_or_updated().in_namespace("{site.namespace}")
        sets.validate(lambda r: r.warn(r.object["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"]))
        """,
        mode="audit",
    )

    assert {each["name"]: each["message"] for each in scanned(site)} == {"orphan": "********", "plain": "hunter3"}


def test_a_scan_that_fails_says_so_and_keeps_the_last_findings(watched, proxy):
    site = watched
    site.deploy(web=[deployment(image="app:latest")])
    add_rule(site)
    before = scanned(site)

    proxy.close()

    assert rows(scanned(site)) == rows(before) != []
    assert site.listed("policy-scans/")[0]["error"]


def test_a_projects_expression_reports_only_on_what_pilotage_manages(site):
    site.deploy(web=[config(a="ours")])
    site.kubectl_apply(config("foreign", a="hunter2"))
    quoting = [{"expression": "false", "message_expression": "object.data.a"}]
    spec = {"mode": "audit", "match": {"kinds": ["ConfigMap"]}, "validations": quoting}
    site.files = {"policies/quote.yaml": document("Policy", "quote", spec)}
    site.publish(web=[config(a="ours")])

    assert [each["message"] for each in scanned(site)] == ["ours"]
