import pytest

from tests.support.plans import App, config, deployment

pytestmark = pytest.mark.slow

PATH = "clusters/lab/instances/db/release/"
APPS = {"db": [config("db"), deployment("db")], "web": App(config("web"), depends_on=["db/app"])}


@pytest.fixture
def released(site):
    site.deploy(**APPS)
    plan = site.plan(PATH).apply()
    assert plan.actions == {"ConfigMap db": "keep", "Deployment db": "keep", "Namespace": "keep"}
    return site


def test_a_released_instance_runs_on_and_plans_pass_it_by(released):
    assert released.live(deployment("db"))["status"]["readyReplicas"] == 1
    assert released.inventory.keys() == {"ConfigMap web"}
    released.assert_converged()

    plan = released.deploy(db=[config("db", a="2")], web=App(config("web", a="2"), depends_on=["db/app"]))

    assert plan.actions == {"ConfigMap web": "update"}
    assert released.client.post("plans/", {"cluster": "lab", "instances": ["db"]}).json()["code"] == "instance_released"


def test_removing_it_from_the_project_then_deletes_nothing(released):
    assert released.publish(web=[config("web")]).plan()["status"] == "empty"
    assert [instance["name"] for instance in released.listed("clusters/lab/instances/")] == ["web"]
    assert released.live(deployment("db"))


def test_managing_it_again_adopts_what_is_running(released):
    assert released.client.delete(PATH).status_code == 204

    (plan,) = released.sweep()

    assert plan.actions == {"ConfigMap db": "adopt", "Deployment db": "adopt"}


def test_an_instance_that_has_left_the_project_can_be_released_in_place_of_being_pruned(site):
    site.deploy(db=[deployment("db")])
    site.publish()

    site.plan(PATH).apply()

    assert (site.listed("clusters/lab/instances/"), site.inventory) == ([], {})
    assert site.live(deployment("db"))


def test_a_namespace_stays_while_a_released_instance_runs_in_it(site):
    site.deploy(web=App(deployment(), preservation={"mode": "none"}), db=[deployment("db")])
    site.plan(PATH).apply()

    plan = site.publish(db=[deployment("db")]).plan()

    assert plan.actions == {"Deployment web": "delete", "Namespace": "keep"}


def test_an_instance_whose_apply_failed_can_be_released(watched, proxy):
    proxy.fail(403, path="/deployments/", when=lambda request: request.is_write)
    watched.publish(db=APPS["db"]).plan().run()

    watched.plan(PATH).apply()

    assert (watched.inventory, watched.listed("clusters/lab/instances/")[0]["released"]) == ({}, True)
