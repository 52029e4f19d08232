import pytest

from apps.plans.views.diffs import MAX_LINES, readable
from pilotage.kube.diff import unified_diff
from tests.support.people import make_user

pytestmark = pytest.mark.usefixtures("broker")


def path(plan):
    return f"/plans/{plan.pk}/"


@pytest.mark.parametrize(
    ("status", "role", "buttons"),
    [
        ("ready", "viewer", []),
        ("ready", "operator", ["Cancel"]),
        ("ready", "approver", ["Approve"]),
        ("ready", "admin", ["Cancel", "Approve only", "Approve and apply"]),
        ("approved", "approver", []),
        ("approved", "operator", ["Cancel", "Apply"]),
        ("applying", "operator", ["Cancel"]),
        ("applied", "operator", ["Go to the cluster"]),
        ("stale", "operator", ["Plan again"]),
        ("failed", "viewer", []),
    ],
)
def test_buttons_follow_rights_and_state(visit, stored_plan, status, role, buttons):
    assert visit(make_user("someone", role), path(stored_plan({}, status=status))).buttons == buttons


def test_one_approves_and_another_applies(visit, stored_plan, approver, operator):
    plan = stored_plan({})
    assert visit(approver, path(plan)).submit("Approve").text("#status") == "Approved"
    assert visit(operator, path(plan)).submit("Apply").text("#status") == "Applying"


def test_like_changes_are_confirmed_with_one_checkbox(visit, stored_plan, admin):
    claims = [{"action": "delete", "confirmation": "Delete claims"}] * 3
    plan = stored_plan(*claims, {"action": "replace", "confirmation": "Replace a Job"}, {})
    page = visit(admin, path(plan))
    assert page.texts("#confirmations label") == ["Delete claims (3 objects)", "Replace a Job"]
    boxes = [box["value"] for box in page.html.select("#confirmations input")]

    refused = page.submit("Approve and apply", confirm=boxes[:1])
    assert (refused.text(".flashes"), refused.text("#status")) == (
        "Confirm these first: Replace a Job.",
        "Needs approval",
    )
    assert page.submit("Approve and apply", confirm=boxes).text("#status") == "Applying"


def test_a_button_pressed_too_late_shows_the_refusal(visit, stored_plan, admin):
    page = visit(admin, path(stored_plan({})))
    cancelled = page.submit("Cancel")
    assert "is cancelled, so it cannot be approved" in page.submit("Approve only").text(".flashes")
    assert cancelled.submit("Plan again").text("#status") == "Queued"


def test_remarks_stand_beside_their_object(visit, stored_plan, viewer):
    remarks = {"restarts": True, "validated": False, "notes": ["A <note>."], "warnings": ["Deprecated."]}
    plan = stored_plan(remarks, {}, skipped=[{"instance": "db", "cause": "No such image."}], notices=["Taints."])
    page = visit(viewer, path(plan))
    assert page.texts(".remarks") == [
        "Its pods will restart. Deprecated. A <note>. Not validated: the server can only check it during the apply.",
        "",
    ]
    assert (page.text("#skipped p"), page.text("#notices li")) == ("db: No such image.", "Taints.")


def test_few_diffs_are_open_but_a_huge_one_waits(visit, stored_plan, viewer):
    huge = {"before": None, "after": {"data": {f"key-{number}": "x" for number in range(MAX_LINES + 1)}}}
    page = visit(viewer, path(stored_plan({}, {"sides": huge})))
    assert page.texts("details[open] .line") == ["data:", "- a: old", "+ a: new"]

    address = page.html.select_one("details:not([open]) .diff")["hx-get"]
    fragment = visit(viewer, address, **{"HX-Request": "true"})
    assert (len(fragment.texts(".line")), fragment.text("p a")) == (MAX_LINES, "Read all of it as text")
    assert visit(viewer, address).source.count("+  key-") == MAX_LINES + 1


def test_many_changes_are_paged_closed_and_filtered(visit, stored_plan, viewer):
    plan = stored_plan({"action": "delete", "name": "old"}, *[{}] * 120)
    page = visit(viewer, path(plan))
    assert (len(page.texts(".change")), page.texts(".line")) == (50, [])
    assert visit(viewer, f"{path(plan)}?action=delete").texts("details[open] .object") == ["ConfigMap old"]


def test_progress_names_what_it_waits_for(visit, stored_plan, viewer):
    plan = stored_plan({"state": "done"}, {}, status="applying")
    plan.steps.update(state="waiting", message="Waiting for Deployment web.")
    progress = visit(viewer, path(plan)).text("#progress")
    assert "1 of 2 changes" in progress
    assert "web/app Waiting for Deployment web." in progress


def test_a_diff_numbers_its_lines_and_marks_the_words_that_changed():
    before = {f"key{number}": "same" for number in range(8)} | {"tag": "redis:7.2-alpine"}
    lines = readable(unified_diff(before, before | {"tag": "redis:7.4-alpine"})).lines
    assert [(line.kind, line.old, line.new, line.changed) for line in (lines[0], *lines[-3:])] == [
        ("gap", None, None, ""),
        ("same", 8, 8, ""),
        ("removed", 9, None, "2"),
        ("added", None, 9, "4"),
    ]
