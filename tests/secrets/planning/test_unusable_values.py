"""A value that its store has, but that does not make its Secret, is failing and not found."""

from tests.secrets.managers import key_pair
from tests.support.mapping import add_connector, from_doppler, interval_passes, map_secrets, uses
from tests.support.plans import config


def test_a_certificate_with_anothers_key_is_failing_until_it_is_mended(site, doppler):
    (certificate, key, _), (_, other_key, _) = key_pair(90), key_pair(90)
    doppler.secrets["shop/prd"] = {"CERT": certificate.decode(), "KEY": other_key.decode()}
    add_connector(site, "doppler", doppler.config)
    site.deploy(web=[config()])
    map_secrets(site, [from_doppler(name, fills=name.lower()) for name in ("CERT", "KEY")], provider={"type": "tls"})

    (cause,) = site.plan().causes.values()
    interval_passes(site)

    assert cause.count(f"Secret {site.namespace}/keys") == 1
    assert [(use["state"], use["message"]) for use in uses(site).values()] == [("failing", cause)] * 2
    doppler.secrets["shop/prd"]["KEY"] = key.decode()
    (plan,) = interval_passes(site)
    assert plan.actions["Secret keys"] == "create"
    assert [(use["state"], use["message"]) for use in uses(site).values()] == [("found", "")] * 2
