import pytest

from tests.handover.playing import kustomization
from tests.pages import conftest as pages
from tests.support.plans import config, deployment

pytestmark = pytest.mark.slow

visit = pages.visit

MOVING = "/clusters/lab/moving/"


def test_a_refused_hand_over_is_planned_again_as_one(site, flux, visit, operator, viewer, proxy):
    flux.bootstrap("root", root=[kustomization(site.namespace, "root"), deployment(), config("left-out")])
    site.publish(web=[deployment(image="app:2")])
    row = f"#flux-{site.namespace}_root"
    seen = visit(viewer, f"{MOVING}?q={site.namespace}")
    assert ("ConfigMap" in seen.text(row), seen.texts("main button.button")) == (True, ["Filter"])

    refused = visit(operator, f"{MOVING}?q={site.namespace}").submit("Hand over", within=row)
    assert site.quiet()[-1]["status"] == "failed"
    site.publish(web=[deployment()])
    visit(operator, refused.path).submit("Plan again")

    plan = site.quiet()[-1]
    assert plan.actions == {"Kustomization root": "update", "Deployment web": "adopt"}
    assert visit(operator, MOVING).texts(f"{row} .button") == [f"Open plan {plan['id']}"]

    proxy.fail(403, path="/kustomizations")
    unread = visit(operator, MOVING)
    assert ("cannot be read" in unread.text("#unread"), bool(unread.text("#leaving"))) == (True, True)
