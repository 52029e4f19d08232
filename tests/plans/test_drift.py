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
