"""What may be done to a plan in each state, and by whom."""

import pytest

from apps.activity.models import Event
from apps.plans import tasks
from apps.projects.models import Project
from tests.support.people import make_user
from tests.support.plans import config


@pytest.fixture
def ready(site):
    return site.publish(web=[config()]).plan()


def refusal(response):
    return response.status_code, response.json()["code"]


def test_each_step_needs_the_one_before_and_happens_once(ready):
    assert refusal(ready.post("apply")) == (409, "wrong_state")
    ready.approve()
    assert refusal(ready.post("approve")) == (409, "wrong_state")
    assert ready.post("apply").status_code == 202
    assert ready.settled()["status"] == "applied"
    assert [refusal(ready.post(verb)) for verb in ("approve", "apply", "cancel")] == [(409, "wrong_state")] * 3


def test_a_worker_applies_nothing_that_was_not_approved_and_started(site, ready):
    tasks.apply(ready["id"])
    ready.approve()
    tasks.apply(ready["id"])

    assert ready.again()["status"] == "approved"
    assert site.live(config()) is None


def test_a_task_that_comes_twice_plans_once(ready):
    tasks.plan(ready["id"])

    assert ready.again() == ready
    assert len(ready.changes) == 2


def test_a_cancelled_plan_cannot_be_approved(ready):
    assert ready.post("cancel").status_code == 202
    assert ready.again()["status"] == "cancelled"
    assert refusal(ready.post("approve")) == (409, "wrong_state")


def test_approving_and_operating_are_separate_rights(site, ready, api, viewer, operator, approver):
    def statuses(path, body=None):
        return [api(user).post(path, body).status_code for user in (viewer, approver, operator)]

    assert statuses("plans/", {"cluster": "lab"}) == [403, 403, 202]
    assert statuses("clusters/lab/check/") == [403, 403, 202]
    assert statuses(f"{ready.path}approve/") == [403, 200, 403]
    assert statuses(f"{ready.path}apply/") == [403, 403, 202]
    assert (ready.settled()["approved_by"], ready.again()["applied_by"]) == ("approver", "operator")
    events = Event.objects.filter(plan=ready["id"]).order_by("id").values_list("actor_name", "verb")
    assert list(events) == [
        ("admin", "plan.requested"),
        ("", "plan.ready"),
        ("approver", "plan.approved"),
        ("operator", "plan.started"),
        ("", "plan.applied"),
    ]


def test_the_plans_of_another_project_do_not_exist(ready, api):
    outsider = api(make_user("outsider", "admin", project=Project.objects.create(name="other")))

    assert outsider.get("plans/").json()["results"] == []
    paths = [ready.path, f"{ready.path}changes/", f"{ready.path}steps/", "clusters/lab/inventory/"]
    assert [outsider.get(path).status_code for path in paths] == [404] * 4
    assert [outsider.post(f"{ready.path}{verb}/").status_code for verb in ("approve", "apply", "cancel")] == [404] * 3
    assert outsider.post("plans/", {"cluster": "lab"}).status_code == 404


def test_unknown_instances_and_changes_are_refused(site, ready):
    assert refusal(site.client.post("plans/", {"cluster": "lab", "instances": ["wbe"]})) == (400, "unknown_instance")
    assert refusal(ready.post("approve", {"confirm": [10**20]})) == (400, "unknown_change")
    assert ready.again()["status"] == "ready"
