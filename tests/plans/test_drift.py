from tests.support.plans import App, config, deployment


def test_drift_gives_the_field_the_values_and_the_manager(site):
    site.deploy(web=[config(a="1"), deployment()])
    site.kubectl("set", "image", "deployment/web", "main=hotfix:1")
    site.delete(config())

    cluster = site.check()

    assert (cluster["drift"], cluster["pending"]) == ("drifted", False)
    image = "spec.template.spec.containers[main].image"
    assert {label: item["drift"] for label, item in site.inventory.items()} == {
        "Namespace": None,
        "ConfigMap settings": [{"field": "(object)", "applied": "as applied", "live": "missing", "manager": ""}],
        "Deployment web": [{"field": image, "applied": "app:1", "live": "hotfix:1", "manager": "kubectl-set"}],
    }
    site.plan().apply()
    assert site.cluster["drift"] == "none"


def test_fields_that_we_do_not_set_are_not_drift(site):
    site.deploy(web=[config(), deployment()])
    site.edit(config(), {"data": {"theirs": "1"}})
    site.kubectl("scale", "deployment/web", "--replicas=2")
    site.kubectl("rollout", "restart", "deployment/web")

    assert site.check()["drift"] == "none"


def test_pending_inputs_are_not_drift(site):
    site.deploy(web=App(config(a="${a}"), variables={"a": "1"}))
    site.override("web", "a", "2")

    cluster = site.check()

    assert (cluster["pending"], cluster["drift"]) == (True, "none")


def test_a_check_of_an_unchanged_cluster_only_reads(watched, proxy):
    watched.deploy(web=[deployment(), *(config(f"c{n}") for n in range(30))])
    proxy.reset()

    watched.check()

    assert {request.method for request in proxy.requests} == {"GET"}
    assert len(proxy.requests) < 12


def test_a_check_that_fails_is_never_shown_as_up_to_date(watched, proxy):
    watched.deploy(web=[deployment()])
    proxy.close()

    cluster = watched.check()

    assert (cluster["drift"], cluster["health"]) == ("unknown", "unknown")
    assert proxy.server in cluster["check_error"]
    assert watched.inventory["Deployment web"]["health"] == "unknown"


def ignore(site, **rule):
    response = site.client.post("clusters/lab/ignore-rules/", rule)
    assert response.status_code == 201, response.json()
    return f"clusters/lab/ignore-rules/{response.json()['id']}/"


def container(site):
    return site.live(deployment())["spec"]["template"]["spec"]["containers"][0]


def test_an_ignored_field_is_no_drift_and_survives_other_updates(site):
    site.deploy(web=[deployment(args=["a"])])
    site.kubectl("set", "image", "deployment/web", "main=theirs:1")
    rule = ignore(site, field="spec.template.spec.containers[*].image", kind="Deployment", name="w*")

    assert (site.check()["drift"], site.plan()["status"]) == ("none", "empty")
    plan = site.publish(web=[deployment(args=["b"])]).plan()
    site.kubectl("set", "image", "deployment/web", "main=theirs:2")
    assert plan.apply().edits("Deployment web") == ["- a", "+ b"]
    assert (container(site)["image"], container(site)["args"]) == ("theirs:2", ["b"])

    site.client.delete(rule)
    assert site.check()["drift"] == "drifted"


def test_a_rule_covers_only_what_it_names_and_the_project_still_changes_a_field_that_is_ours(site):
    site.deploy(web=[config("one", a="1", ab="1"), config("two", a="1")])
    ignore(site, field="data.a", name="one")
    assert site.deploy(web=[config("one", a="2", ab="1"), config("two", a="1")]).actions == {"ConfigMap one": "update"}
    site.edit(config("one"), {"data": {"a": None, "ab": "x"}})
    site.edit(config("two"), {"data": {"a": "x"}})

    site.check()

    drifted = {label: [each["field"] for each in item["drift"] or ()] for label, item in site.inventory.items()}
    assert drifted == {"Namespace": [], "ConfigMap one": ["data.ab"], "ConfigMap two": ["data.a"]}


def test_a_repair_can_be_asked_for_and_reviewed(site):
    site.deploy(web=[config(a="1")])
    site.edit(config(), {"data": {"a": "hotfix"}})

    plan = site.plan("clusters/lab/repair/").apply()

    assert plan.edits("ConfigMap settings") == ["- a: hotfix", '+ a: "1"']
    assert (site.cluster["drift"], site.cluster["pending"]) == ("none", False)


def test_a_rule_covers_one_key_of_a_map_that_is_gone_and_names_its_kind_in_any_case(site):
    site.deploy(web=[config(a="1", b="2")])
    ignore(site, field="data.a", kind="configmap")
    site.edit(config(), {"data": None})

    site.check()

    assert [each["field"] for each in site.inventory["ConfigMap settings"]["drift"]] == ["data.b"]
    site.plan().apply()
    assert site.live(config())["data"] == {"b": "2"}
