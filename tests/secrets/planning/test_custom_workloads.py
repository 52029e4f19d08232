"""A custom kind that runs pods takes injections, counts as a user of its secrets, and restarts if it asks to."""

import pytest

from pilotage.kube.restarts import ON_CONFIG_ANNOTATION, RESTART_ANNOTATION
from tests.support.access import manifest
from tests.support.mapping import add_connector, from_doppler, map_secrets, uses
from tests.support.plans import annotated, definition, pod_template

pytestmark = pytest.mark.slow


def test_a_rotation_restarts_the_one_that_asks_and_names_the_other(site, doppler, group):
    doppler.secrets["shop/prd"] = {"PASSWORD": "first-value"}
    add_connector(site, "doppler", doppler.config)
    quiet, asking = (
        manifest(f"{group}/v1", "Widget", "", name, spec={"template": pod_template(name)})
        for name in ("quiet", "asking")
    )
    kind = definition(group)
    properties = kind["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    properties["spec"]["x-kubernetes-preserve-unknown-fields"] = True
    site.publish(web=[kind, quiet, annotated(asking, {ON_CONFIG_ANNOTATION: "true"})])
    target = {"secret": "PASSWORD", "instance": "web", "kind": "Widget"}
    map_secrets(site, [from_doppler("PASSWORD")], [target | {"workload": name} for name in ("quiet", "asking")])
    site.plan().apply()
    assert uses(site)["PASSWORD"]["workloads"] == [f"Widget {site.namespace}/{name}" for name in ("asking", "quiet")]
    doppler.secrets["shop/prd"]["PASSWORD"] = "second-value"

    rotation = site.plan()

    assert rotation.actions == {"Secret keys": "update", "Widget asking": "update"}
    (notice,) = rotation["notices"]
    assert notice.startswith(f"Widget {site.namespace}/quiet reads configuration that this plan changes")
    rotation.apply()
    assert RESTART_ANNOTATION in site.live(asking)["spec"]["template"]["metadata"]["annotations"]
    site.assert_converged()
