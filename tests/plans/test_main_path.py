from tests.support.access import manifest
from tests.support.plans import App, config, deployment

WEB = App(config(greeting="${greeting}"), deployment(image="web:${tag}"), variables={"greeting": "hi", "tag": "1"})


def test_a_plan_is_read_approved_and_applied(site):
    plan = site.publish(web=WEB).plan()

    assert plan["status"] == "ready"
    assert plan["headline"] == "Install web: 3 creates"
    assert plan.actions == {"Namespace": "create", "ConfigMap settings": "create", "Deployment web": "create"}
    assert "+ greeting: hi" in plan.edits("ConfigMap settings")
    assert site.cluster["pending"] is True

    plan.apply()

    assert site.kubectl("get", "configmap", "settings", "-o", "jsonpath={.data.greeting}") == "hi"
    assert site.live(deployment())["status"]["readyReplicas"] == 1
    assert {state: site.cluster[state] for state in ("pending", "drift", "health")} == {
        "pending": False,
        "drift": "none",
        "health": "healthy",
    }
    second = site.plan()
    assert (second["status"], second["summary"]["unchanged"], second.changes) == ("empty", 3, [])


def test_a_changed_value_gives_a_plan_of_exactly_that(site):
    site.deploy(web=WEB)
    site.override("web", "tag", "2")

    plan = site.plan()

    assert plan["headline"] == "tag 1 → 2: 1 update, restarts web"
    assert plan.actions == {"Deployment web": "update"}
    assert plan.edits("Deployment web") == ["- image: web:1", "+ image: web:2"]
    plan.apply()
    site.assert_converged()


def test_planning_never_writes(watched, proxy):
    watched.kubectl_apply(config(greeting="old", dropped="x"))
    watched.publish(web=WEB)

    assert watched.plan(full=True)["status"] == "ready"
    watched.check()

    assert any("dryRun" in request.query for request in proxy.requests)
    assert proxy.writes == []


def test_an_unchanged_cluster_costs_no_dry_run_unless_the_plan_is_full(watched, proxy):
    watched.deploy(web=WEB)
    watched.edit(deployment(), {"metadata": {"annotations": {"note": "by someone else"}}})
    proxy.reset()

    assert watched.plan()["status"] == "empty"
    assert [request.path for request in proxy.requests if request.method != "GET"] == []
    assert watched.plan(full=True)["status"] == "empty"
    assert len([request for request in proxy.requests if "dryRun" in request.query]) == 3


def test_a_plan_applies_what_was_reviewed_though_the_inputs_have_moved_on(site):
    plan = site.publish(web=WEB).plan()
    site.override("web", "greeting", "newer")

    plan.apply()

    assert site.live(config())["data"] == {"greeting": "hi"}
    assert site.cluster["pending"] is True


def test_an_empty_plan_settles_inputs_that_change_no_object(site):
    site.deploy(web=App(config(), variables={"unused": "1"}))
    site.override("web", "unused", "2")
    assert site.cluster["pending"] is True

    assert site.plan()["status"] == "empty"
    assert site.cluster["pending"] is False


def test_a_plan_of_some_instances_leaves_the_others_pending(site):
    site.publish(one=[config("one")], two=[config("two")])

    plan = site.plan(instances=["two"]).apply()

    assert plan.actions == {"Namespace": "create", "ConfigMap two": "create"}
    assert site.cluster["pending"] is True
    assert site.plan().actions == {"ConfigMap one": "create"}


def test_an_instance_is_not_planned_ahead_of_a_dependency_that_was_never_applied(site):
    site.publish(db=[config("db")], web=App(config("web"), depends_on=["db/app"]))

    assert "depends on db, which has never been applied" in site.plan(instances=["web"]).causes["web"]


def test_text_arrives_as_it_was_written(site):
    text = "🎉 é \u2028 \x85 \"quoted\" 'too'\n  second: line\n"
    site.deploy(web=App(config(text="${text}", plain="🎉", on="y"), variables={"text": text}))

    assert site.live(config())["data"] == {"text": text, "plain": "🎉", "on": "y"}
    site.assert_converged()


def test_the_default_service_account_of_a_new_namespace_can_be_declared(site):
    account = manifest("v1", "ServiceAccount", "", "default", imagePullSecrets=[{"name": "registry"}])
    site.deploy(first=[deployment()], second=App(account, depends_on=["first/app"]))

    assert site.live(account)["imagePullSecrets"] == [{"name": "registry"}]


def test_the_servers_warnings_are_shown_beside_the_object(site):
    site.make_namespace()
    site.publish(web=[manifest("v1", "Endpoints", "", "old")])

    assert "deprecated" in site.plan().change("Endpoints old")["warnings"][0]
