import pytest

from tests.support.plans import App, annotated, config, deployment, job, secret

pytestmark = pytest.mark.slow

READS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}


def restarted(plan):
    return {change["name"] for change in plan.changes if change["restarts"]}


def generation(site, name):
    return site.live(deployment(name))["metadata"]["generation"]


def test_only_the_workloads_that_read_changed_config_restart(site):
    workloads = [
        deployment("by-env", **READS),
        deployment("by-key", env=[{"name": "A", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "a"}}}]),
        deployment("by-volume", pod={"volumes": [{"name": "v", "secret": {"secretName": "keys"}}]}),
        deployment(
            "by-projection",
            pod={"volumes": [{"name": "v", "projected": {"sources": [{"configMap": {"name": "settings"}}]}}]},
        ),
        deployment("unrelated", envFrom=[{"configMapRef": {"name": "other"}}]),
        annotated(deployment("opted-out", **READS), {"pilotage.dev/restart-on-config": "false"}),
        annotated(deployment("reloaded", **READS), {"reloader.stakater.com/auto": "true"}),
        job(**READS),
    ]
    site.deploy(web=[config(a="1"), secret(a="1"), config("other"), *workloads])
    assert "annotations" not in site.live(deployment("by-env"))["spec"]["template"]["metadata"]
    before = generation(site, "by-env"), generation(site, "unrelated")

    plan = site.deploy(web=[config(a="2"), secret(a="2"), config("other"), *workloads])

    assert restarted(plan) == {"by-env", "by-key", "by-volume", "by-projection"}
    assert len(plan.changes) == 6
    assert plan.change("Deployment by-env")["notes"] == [
        "It reads ConfigMap settings, which will have changed, so its pods restart."
    ]
    assert (generation(site, "by-env") > before[0], generation(site, "unrelated")) == (True, before[1])
    assert site.check()["drift"] == "none"
    site.assert_converged()


def test_a_later_update_keeps_the_mark_and_restarts_nothing(site):
    site.deploy(web=[config(a="1"), deployment(**READS)])
    site.deploy(web=[config(a="2"), deployment(**READS)])
    template = site.live(deployment())["spec"]["template"]

    plan = site.deploy(web=[config(a="2"), deployment(spec={"replicas": 2}, **READS)])

    assert restarted(plan) == set()
    assert site.live(deployment())["spec"]["template"] == template


def test_a_change_of_labels_alone_restarts_nothing(site):
    site.deploy(web=[config(), deployment(**READS)])

    assert restarted(site.deploy(web=[annotated(config(), {"a": "b"}), deployment(**READS)])) == set()


def test_an_apply_that_stops_halfway_loses_no_restart(watched, proxy):
    watched.deploy(web=[config(a="1"), deployment(**READS)])
    proxy.fail(403, path="/deployments/", when=lambda request: request.is_write)
    assert watched.publish(web=[config(a="2"), deployment(**READS)]).plan().run()["status"] == "failed"

    plan = watched.plan()

    assert (plan.actions, restarted(plan)) == ({"Deployment web": "update"}, {"web"})


@pytest.mark.parametrize("config_settings", [{}, {"depends_on": ["web/app"]}])
def test_config_from_another_instance_is_written_before_the_restart(watched, proxy, config_settings):
    def apps(value):
        return {"web": [deployment(**READS)], "shared": App(config(a=value), **config_settings)}

    watched.deploy(**apps("1"))
    proxy.reset()

    watched.deploy(**apps("2"))

    assert list(dict.fromkeys(request.path.rpartition("/")[2] for request in proxy.writes)) == ["settings", "web"]


def test_adoption_adds_nothing_to_a_pod_template_even_when_config_changes(site):
    site.kubectl_apply(config(a="1"), deployment(**READS))
    template = site.live(deployment())["spec"]["template"]

    plan = site.deploy(web=[config(a="2"), deployment(**READS)])

    assert "adopting it restarts nothing" in " ".join(plan.change("Deployment web")["notes"])
    assert site.live(deployment())["spec"]["template"] == template
    site.assert_converged()


def test_a_crashing_workload_can_be_fixed_together_with_config_that_comes_after_it(site):
    def apps(value, state):
        return {"web": [deployment(state=state, **READS)], "shared": App(config(a=value), depends_on=["web/app"])}

    site.deploy(**apps("1", None))
    assert site.publish(**apps("1", "crash")).plan().run()["status"] == "failed"

    site.deploy(**apps("2", None))
