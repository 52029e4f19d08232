"""Writing, trying and managing policies in the dashboard, and reading their findings in a plan."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.clusters.models import Cluster, Environment
from apps.plans.models import Plan
from apps.policies.models import Module, ModuleInstallation, Policy, Waiver
from pilotage.policy.rules import PACK
from tests.support.people import make_user
from tests.support.policies import module, stored_policies

BLOCK = {"policy": "tags", "result": "violation", "effect": "block", "message": "<b>Pin `it`."}


@pytest.fixture
def rows(shop):
    return stored_policies(Cluster.objects.get(name="staging"))


def test_a_rule_is_tried_and_then_saved_as_it_was_typed(visit, admin, shop):
    editor = visit(admin, "/policies/new/")

    tried = editor.submit("Try it")
    assert tried.text("#verdicts") == "Fails Deployment default/web Run at most ten replicas."
    assert not Policy.objects.exists()

    text = "# Ours.\npack: no-latest-tag\n"
    assert "not a DNS label" in tried.submit("Save rule", name="No Latest", text=text).text("[role=alert]")
    saved = tried.submit("Save rule", name="no-latest", text=text)
    assert (saved.text("h1"), Policy.objects.get().text) == ("no-latest", text)
    assert saved.texts("#modes li") == ["live 1 cluster Enforce", "test 1 cluster Enforce"]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"text": "match: {kinds: [Deploymnt]}\nvalidations: [{expression: 'true'}]"}, "Did you mean 'Deployment'?"),
        ({"objects": "a: b: c"}, "objects:1"),
        ({"objects": ""}, "Give from 1 to 50 objects"),
        ({"objects": "{apiVersion: v1, kind: Pod}"}, "has no metadata.name"),
    ],
)
def test_a_slip_is_named_and_nothing_typed_is_lost(visit, viewer, typed, words):
    page = visit(viewer, "/policies/new/").submit("Try it", **typed)

    assert (page.status, page.buttons.count("Save rule")) == (400, 0)
    assert words in page.text("[role=alert]")
    assert {name: page.text(f"[name={name}]").split() for name in typed} == {k: v.split() for k, v in typed.items()}


@pytest.mark.parametrize("name", sorted(PACK.keys() - {"signed-images"}))
def test_each_ready_made_rule_has_a_verdict_on_the_example(visit, viewer, name):
    verdict = visit(viewer, f"/policies/new/?pack={name}").submit("Try it").text("#verdicts .state")

    assert verdict in ("Passes", "Fails")


def test_only_an_admin_saves(visit, operator, rows):
    for path in ("/policies/new/", f"/policies/{rows['fleet_rule'].pk}/edit/"):
        assert visit(operator, path).submit("Try it", save="yes", name="mine").status == 403


def test_modes_are_set_for_each_environment(visit, admin, rows):
    live = Environment.objects.get(name="live")
    form = visit(admin, f"/policies/{rows['fleet_rule'].pk}/modes/")

    page = form.submit("Save modes", default="audit", **{f"in_{live.pk}": "enforce"})

    assert page.texts("#modes li") == ["live 1 cluster Enforce", "test 1 cluster, 1 failing object Audit"]


def test_a_policys_page_shows_its_findings_and_store_as_text(visit, admin, rows):
    page = visit(admin, f"/policies/{rows['capability'].pk}/")

    assert page.text("#findings h2") == "1 live object would be refused at its next change"
    assert "Its store holds <b> (2 bytes)" in page.text("#installations")
    assert page.texts("#bindings p") == ["Pod, on CREATE", "Every 1 h"]
    assert page.html.b is None


def test_findings_on_another_environments_clusters_are_not_shown(visit, rows):
    user = make_user("other", "admin", environment=Environment.objects.get(name="live"))

    pages = [visit(user, path) for path in ("/policies/", f"/policies/{rows['fleet_rule'].pk}/")]

    assert [page.path for page in pages if "staging" in page.source or "1 object" in page.text()] == []


def test_a_module_is_uploaded_as_windows_saves_it_and_installed(visit, admin, shop):
    code = module('guard.when("Pod").created().validate(id)\n')
    file = SimpleUploadedFile("house.py", code.replace("\n", "\r\n").encode("utf-8-sig"))
    form = visit(admin, "/policies/modules/new/")
    assert "house.py, line 1" in form.submit("Add module", name="house", code="def (").text("[role=alert]")

    page = form.submit("Add module", name="house", uploaded=file, mode="warn")
    assert (page.text("h1"), Module.objects.get().code, Policy.objects.get().declared_mode) == (
        "house.guard",
        code,
        "warn",
    )

    form = visit(admin, f"{page.path}install/")
    clusters = list(Cluster.objects.values_list("pk", flat=True))
    assert "not the name of an image" in form.submit("Plan it", clusters=clusters, image="A B").text("[role=alert]")
    form.submit("Plan it", clusters=clusters, image="registry.example/pilotage:1")
    assert len({each.credentials.token for each in ModuleInstallation.objects.all()}) == 2
    assert visit(admin, page.path).texts("#installations .state") == ["Pending", "Pending"]


def test_a_projects_rule_is_installed_under_a_name_that_the_server_takes(visit, admin, rows):
    production = Cluster.objects.get(name="production")

    visit(admin, f"/policies/{rows['own_rule'].pk}/install/").submit("Plan it", clusters=[production.pk])

    instance = visit(admin, "/clusters/production/instances/rule:project.own/")
    assert "A policy that runs at admission" in instance.text()
    assert "Edit values" not in instance.buttons


def test_a_blocked_plan_leads_an_admin_through_an_exception_to_a_new_plan(visit, admin, approver, rows, stored_plan):
    change = {"kind": "Deployment", "namespace": "shop", "name": "web", "findings": [BLOCK], "effect": "block"}
    plan = stored_plan(change, status="blocked", findings=[{"policy": "tags", "effect": "block", "count": 1}])

    page = visit(approver, f"/plans/{plan.pk}/")
    assert page.text("#blocked strong") == "tags blocks this plan."
    assert (page.text(".finding"), page.html.b) == ("tags blocks it: <b>Pin it.", None)
    assert not any("Approve" in each for each in page.buttons)

    form = visit(admin, visit(admin, page.path).html.select_one(".finding a")["href"])
    assert form.submit("Grant exception").status == 400
    form.submit("Grant exception", reason="It is pinned next week.")
    assert str(Waiver.objects.get(name="web")) == "Deployment shop/web on staging"
    assert list(Plan.objects.values_list("status", flat=True)) == ["queued", "cancelled"]
