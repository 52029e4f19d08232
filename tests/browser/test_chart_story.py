"""A chart is added and deployed with its hook, and the bump of a chart that Flux runs is previewed."""

import pytest

from tests.charts.parts import RANDOM, WEB, hook
from tests.charts.test_previews import NEW, OLD, release, source
from tests.support.flux import definitions
from tests.support.plans import App, job
from tests.support.projects import cluster_files, tree_of

pytestmark = pytest.mark.browser


def test_a_chart_of_our_own_and_one_of_flux_s(page, expect, demo, repository):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def plan():
        page.goto("/clusters/edge/")
        press("Plan")
        expect(page.locator("#approval")).to_be_attached()

    repository.add(OLD)
    repository.add(NEW, "1.1.0")
    repository.add(WEB | RANDOM | {"migrate.yaml": hook(job(), "pre-install", delete_policy="hook-succeeded")}, "2.0.0")
    demo.kubectl("production", "apply", "--server-side", "-f", "-", stdin=definitions())
    demo.kubectl("production", "wait", "--for=condition=Established", "-f", "-", stdin=definitions())
    variables = {"version": "1.0.0"}
    flux = App(source("HelmRepository", repository.url), release("${version}"), variables=variables, wait=False)
    api = demo.api()
    api.upload("fleet", tree_of(cluster_files("edge", "flux") | flux.files("flux", "apps")))
    api.call("PUT", "clusters/edge/credentials/", json={"kubeconfig": demo.kubeconfigs["production"].read_text()})

    page.goto("/projects/fleet/")
    page.get_by_role("link", name="Add a chart").click()
    for label, text in {"Name": "cache", "Repository": repository.url, "Chart": "app", "Namespace": "cache"}.items():
        page.get_by_label(label, exact=label == "Name").first.fill(text)
    press("Add chart")
    expect(page.locator("main")).to_contain_text("2.0.0")
    api.call("POST", "clusters/edge/instances/", json={"name": "cache"})
    plan()
    expect(page.locator("main")).to_contain_text("cache/app: pre-install hook Job migrate")
    expect(page.locator("main")).to_contain_text("makes up data.password of Secret keys")
    press("Approve and apply")
    expect(page.locator("#status")).to_have_text("Applied")

    api.call("PUT", "clusters/edge/instances/flux/overrides/version/", json={"value": "1.1.0"})
    plan()
    preview = page.get_by_role("region", name="Preview of the release apps/web")
    expect(preview).to_contain_text("1.0.0 → 1.1.0")
    expect(preview.get_by_text("image: app:1.1.0")).to_be_visible()
