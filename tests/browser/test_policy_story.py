"""In a browser: a finding, a new rule, a plan that it blocks, an exception, and the rule at admission."""

import pytest

from pilotage import kyaml
from tests.support.access import eventually
from tests.support.plans import deployment

pytestmark = pytest.mark.browser


def apply(page, expect):
    page.get_by_role("button", name="Approve and apply").click()
    expect(page.locator("#status")).to_have_text("Applied")


def kubectl_refusal(demo, replicas):
    wanted = kyaml.dump(deployment(spec={"replicas": replicas}))
    try:
        demo.kubectl("staging", "apply", "--dry-run=server", "-f", "-", stdin=wanted)
    except AssertionError as error:
        return str(error)
    return ""


def test_one_rule_blocks_a_plan_and_kubectl(page, demo, expect):
    page.locator("#waiting").get_by_role("link", name="2 clusters · ").click()
    page.locator(".chip", has_text="staging").click()
    expect(page.locator(".finding")).to_contain_text("demo:liveness warns: Give each container a livenessProbe")
    apply(page, expect)
    page.get_by_role("link", name="Policies", exact=True).click()
    page.get_by_role("link", name="1 object").click()
    expect(page.locator("#findings")).to_contain_text("StatefulSet")

    page.goto("/policies/")
    page.get_by_role("link", name="New rule").click()
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#verdicts")).to_contain_text("Run at most ten replicas.")
    page.get_by_label("Name").fill("replicas")
    page.get_by_role("button", name="Save rule").click()
    rule = page.url

    page.goto("/clusters/staging/instances/web/")
    page.locator("#value-replicas summary").click()
    page.get_by_label("New value of replicas").fill("12")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Blocked")
    expect(page.locator(".finding")).to_contain_text("replicas blocks it: Run at most ten replicas.")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    page.get_by_role("link", name="Grant an exception").click()
    page.get_by_label("Reason").fill("A load test.")
    page.get_by_role("button", name="Grant exception").click()
    expect(page.locator(".finding")).to_contain_text("but for an exception")
    apply(page, expect)

    page.goto(rule)
    page.get_by_role("link", name="Install…").click()
    page.get_by_label("staging").check()
    page.get_by_role("button", name="Plan it").click()
    apply(page, expect)
    assert "Run at most ten replicas." in eventually(lambda: kubectl_refusal(demo, 12))
    assert kubectl_refusal(demo, 2) == ""
