"""When things go wrong: a deployment that breaks, and a cluster that someone changes by hand."""

import re

import pytest

pytestmark = pytest.mark.browser

DEPLOYMENT = "/projects/demo/files/templates/web/app/deployment.yaml"
CRASHING = "  template:\n    metadata:\n      annotations: {kube-lab/state: crash}\n"


@pytest.fixture
def apply(page, expect):
    def approve_and_apply(outcome="Applied"):
        page.get_by_role("button", name="Approve and apply").click()
        expect(page.locator("#status")).to_have_text(outcome)

    return approve_and_apply


def plan(page, cluster):
    page.goto(f"/clusters/{cluster}/")
    page.get_by_role("button", name="Plan", exact=True).click()


def test_drift_is_seen_and_repaired(page, expect, demo, apply):
    plan(page, "production")
    apply()
    demo.kubectl("production", "-n", "frontend", "set", "image", "deployment/web", "nginx=nginx:by-hand")
    page.get_by_role("link", name="Go to the cluster").click()
    page.get_by_role("button", name="Check now").click()
    page.get_by_role("link", name="See what changed").click()
    expect(page.locator(".drifted")).to_contain_text("is nginx:by-hand, not nginx:1.27.3. Set by kubectl-set")

    page.get_by_role("button", name="Repair").click()
    apply()
    image = "jsonpath={.spec.template.spec.containers[0].image}"
    assert demo.kubectl("production", "-n", "frontend", "get", "deployment/web", "-o", image) == "nginx:1.27.3"
    page.get_by_role("link", name="Go to the cluster").click()
    expect(page.locator("#states")).to_contain_text("No drift")


def test_a_broken_deployment_says_why_and_is_rolled_back(page, expect, apply):
    plan(page, "staging")
    apply()
    page.goto(DEPLOYMENT)
    editor = page.get_by_label("Content")
    editor.fill(editor.input_value().replace("  template:\n", CRASHING))
    page.get_by_role("button", name="Save file").click()

    plan(page, "staging")
    apply("Failed")
    expect(page.locator("#steps")).to_contain_text("CrashLoopBackOff")
    page.get_by_role("link", name="Read the log of Deployment frontend/web").click()
    expect(page.locator("h1")).to_have_text("Log of Deployment frontend/web")

    page.go_back()
    page.get_by_role("button", name="Roll back").click()
    apply()
    page.get_by_role("link", name="Go to the cluster").click()
    expect(page.locator("#states")).to_contain_text("Healthy")
    expect(page.get_by_text("Automation is paused for web on staging")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".flashes")).to_have_text("Resumed automation for web on staging.")
    page.goto("/")
    # The edit reaches production too, so staging's plan stands alone only until a rollout gathers both.
    expect(page.locator("#waiting")).to_contain_text(re.compile("(staging|2 clusters) · Update web"))
