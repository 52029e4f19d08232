"""One edit, three API servers: reviewed once, soaked in staging, and kept from production when it crashes."""

import json

import pytest

from tests.support.lab import kubectl

pytestmark = pytest.mark.browser

DEPLOYMENT = "/projects/demo/files/templates/web/app/deployment.yaml"


def edit(page, old, new):
    page.goto(DEPLOYMENT)
    field = page.get_by_label("Content")
    field.fill(field.input_value().replace(old, new))
    page.get_by_role("button", name="Save file").click()
    page.goto("/")
    page.locator("#waiting").get_by_role("link", name="3 clusters · ").click()


def test_a_template_edit_is_reviewed_once_and_goes_out_in_stages(page, expect, demo, lab):
    kubeconfigs = {**demo.kubeconfigs, "edge": lab.kubeconfig_path}

    def templates():
        arguments = ("get", "deployment", "web", "-n", "frontend", "-o", "jsonpath={.spec.template}")
        return {name: json.loads(kubectl(path, *arguments)) for name, path in kubeconfigs.items()}

    def memory():
        return {
            name: each["spec"]["containers"][0]["resources"]["limits"]["memory"] for name, each in templates().items()
        }

    with demo.api() as api:
        api.call(
            "POST",
            "clusters/",
            json={
                "project": "demo",
                "name": "edge",
                "environment": "production",
                "values": {"domain": "edge.example.com"},
            },
        )
        for name in ("database", "api", "web"):
            api.call("POST", "clusters/edge/instances/", json={"name": name, "template": name})
        api.call("PUT", "clusters/edge/credentials/", json={"kubeconfig": lab.kubeconfig})
    page.locator("#waiting").get_by_role("link", name="3 clusters · ").click()
    expect(page.locator("#status")).to_have_text("Needs approval")
    page.get_by_role("button", name="Approve 3 clusters").click()
    expect(page.locator("#status")).to_have_text("Done", timeout=240_000)

    patch = {
        "spec": {"template": {"spec": {"containers": [{"name": "nginx", "resources": {"limits": {"memory": "70Mi"}}}]}}}
    }
    lab.kubectl("patch", "deployment", "web", "-n", "frontend", "-p", json.dumps(patch))
    edit(page, "memory: 64Mi", "memory: 96Mi")
    expect(page.locator("#status")).to_have_text("Needs approval")
    expect(page.locator("#likeness")).to_have_text("The same on 2 clusters; 1 differs: edge")
    expect(page.locator(".line.removed code")).to_contain_text(["memory: 64Mi", "memory: 70Mi"])
    page.get_by_role("button", name="Approve 3 clusters").click()
    expect(page.locator("#stage-0")).to_contain_text("Soaking")
    assert memory() == {"staging": "96Mi", "production": "64Mi", "edge": "70Mi"}
    expect(page.locator("#status")).to_have_text("Done")
    assert set(memory().values()) == {"96Mi"}

    before = templates()
    edit(
        page,
        "  template:\n",
        "  progressDeadlineSeconds: 8\n  template:\n    metadata: {annotations: {kube-lab/state: crash}}\n",
    )
    expect(page.locator("#status")).to_have_text("Needs approval")
    page.get_by_role("button", name="Approve 3 clusters").click()
    expect(page.locator("#status")).to_have_text("Halted")
    expect(page.locator(".chip")).to_have_text(["staging Rolled back", "edge Waiting", "production Waiting"])
    expect(page.locator("#notes")).to_contain_text("CrashLoopBackOff")
    assert templates() == before

    page.goto("/clusters/-/compare/?from=staging&to=production")
    expect(page.get_by_label("api_version")).to_be_checked()
    expect(page.get_by_label("log_level")).not_to_be_checked()
    page.get_by_role("button", name="Promote to production").click()
    expect(page.locator(".headline")).to_contain_text("api_version 2.4.1 → 2.5.0")
    expect(page.locator("#failed-before")).to_contain_text("which failed on staging")


def test_a_row_that_is_added_in_the_browser_is_saved(page, expect):
    page.goto("/clusters/-/gates/")
    page.get_by_role("link", name="Change the gates of production").click()
    page.get_by_role("button", name="Another freeze").click()
    page.keyboard.type("Holidays")
    page.get_by_label("From", exact=True).last.fill("2030-12-24T00:00")
    page.get_by_label("To", exact=True).last.fill("2030-12-27T08:00")
    page.get_by_role("button", name="Save gates").click()
    expect(page.get_by_text("Holidays, from 2030-12-24 00:00")).to_be_visible()
