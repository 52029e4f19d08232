"""Credentials that are renewed in the middle of an apply."""

import pytest

from tests.kube.test_exec_plugins import EKS, plugins, using  # noqa: F401
from tests.support.access import admin_token, eventually
from tests.support.plans import App, config, deployment


@pytest.mark.faults
def test_a_token_that_expires_during_a_wait_for_health_is_renewed(watched, proxy, lab, plugins):  # noqa: F811
    watched.kubeconfig = using(proxy, EKS)
    waits = App(config(), health_checks=[{"kind": "Deployment", "name": "awaited"}])
    plan = watched.publish(web=waits).plan()
    held = proxy.hold(method="GET", path="/deployments/awaited")
    plan.start()
    held.wait()

    # The lab knows no second admin, so the new token is the old one with a space that the server ignores.
    old = f"Bearer {admin_token(lab)}"
    plugins.answer(token=f"{admin_token(lab)} ")
    proxy.fail(401, when=lambda request: request.headers["Authorization"] == old, times=None)
    held.lose()
    eventually(lambda: plan.again()["status"] != "applying" or "awaited" in plan.steps["web/app"]["message"])
    watched.kubectl_apply(deployment("awaited"))

    assert plan.settled()["status"] == "applied"
