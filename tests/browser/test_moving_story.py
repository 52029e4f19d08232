"""A cluster that Flux runs is handed over, given back, taken again, and then leaves."""

import pytest

from tests.handover.playing import Flux, helm_release, kustomization
from tests.support.access import connect, manifest, put
from tests.support.flux import definitions
from tests.support.plans import App, deployment
from tests.support.projects import cluster_files, tree_of

pytestmark = pytest.mark.browser


@pytest.fixture
def flux(demo):
    demo.kubectl("production", "apply", "--server-side", "-f", "-", stdin=definitions())
    demo.kubectl("production", "wait", "--for=condition=Established", "-f", "-", stdin=definitions())
    kubeconfig = demo.kubeconfigs["production"].read_text()
    with connect(kubeconfig) as kube:
        put(kube, manifest("v1", "Namespace", "", "flux-system"))
        flux, web, cache = Flux(kube, "flux-system"), deployment("shop"), helm_release()
        root = [kustomization("flux-system", name) for name in ("flux-system", "infra")]
        root += [kustomization("flux-system", "apps", ["infra"]), deployment("source-controller")]
        flux.bootstrap("flux-system", **{"flux-system": root, "infra": [cache], "apps": [web]})
        files = cluster_files("edge", "cache", "shop") | App(cache, wait=False).files("cache", "flux-system")
        api = demo.api()
        api.upload("fleet", tree_of(files | App(web, depends_on=["cache/app"]).files("shop", "flux-system")))
        api.call("PUT", "clusters/edge/credentials/", json={"kubeconfig": kubeconfig})
        yield flux


def test_a_cluster_moves_in_from_flux_and_out_again(page, expect, flux):
    def row(name):
        return page.locator(f"#flux-flux-system_{name}")

    def press_and_apply(within, button):
        within.get_by_role("button", name=button).click()
        expect(page.locator("#approval")).to_be_attached()
        for box in page.locator("#confirmations input").all():
            box.check()
        page.get_by_role("button", name="Approve and apply").click()
        expect(page.locator("#status")).to_have_text("Applied")
        page.locator("#moving").get_by_role("link").click()

    before = flux.live(deployment("shop"))
    page.goto("/clusters/edge/")
    page.get_by_role("button", name="Plan", exact=True).click()
    page.get_by_role("link", name="Hand them over from Flux").click()
    expect(row("infra")).to_contain_text("Hand flux-system/apps over first")
    expect(row("flux-system")).to_contain_text("1 object that nothing renders")

    press_and_apply(row("apps"), "Hand over")
    expect(row("apps")).to_contain_text("Handed over")
    press_and_apply(row("apps"), "Give back")
    flux.reconcile()
    expect(row("apps")).to_contain_text("With Flux")
    for name in ("apps", "infra", "flux-system"):
        press_and_apply(row(name), "Hand over")
        flux.reconcile()
    expect(page.locator("#flux .card-head")).to_contain_text("3 handed over, 0 to go")

    press_and_apply(page.locator("#leaving"), "Release all")
    expect(page.locator("#leaving")).to_contain_text("2 instances are released")
    after = flux.live(deployment("shop"))
    assert (after["metadata"]["uid"], after["spec"]) == (before["metadata"]["uid"], before["spec"])

    page.get_by_role("button", name="Manage again").click()
    expect(page.locator("#summary")).to_contain_text("2 adoptions")
