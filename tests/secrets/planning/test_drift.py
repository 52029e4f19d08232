"""Drift in a secret is found, shown and left unquoted, with no call to its store."""

import pytest

from tests.support.mapping import add_connector, in_doppler, live_values
from tests.support.plans import App, config, deployment, secret

VARIABLES = {"password": in_doppler("PASSWORD")}


@pytest.fixture
def store(site, doppler):
    doppler.secrets["shop/prd"] = {"PASSWORD": "first-value"}
    add_connector(site, "doppler", doppler.config)
    return doppler


def drift_of(site, label):
    return [(each["field"], each["live"], each["applied"]) for each in site.inventory[label]["drift"] or ()]


def test_an_edited_secret_is_drift_and_a_repair_puts_it_back(site, store):
    site.deploy(web=App(secret(edited="${password}", kept="x${password}"), variables=VARIABLES))
    store.requests.clear()
    assert site.check()["drift"] == "none"

    site.edit(secret(), {"stringData": {"edited": "tampered"}})

    assert site.check()["drift"] == "drifted"
    assert drift_of(site, "Secret keys") == [("data.edited", "******** (live value)", "******** (applied value)")]
    assert store.requests == []
    site.plan("clusters/lab/repair/").apply()
    assert live_values(site) == {"edited": b"first-value", "kept": b"xfirst-value"}


def test_drift_beside_a_secret_is_repaired_while_its_store_is_down(site, store):
    site.deploy(web=App(config(url="db://${password}@host", mode="fast"), variables=VARIABLES))
    store.fail(503)

    site.edit(config(), {"data": {"mode": "slow"}})

    site.check()
    assert drift_of(site, "ConfigMap settings") == [("data.mode", "slow", "fast")]
    site.plan("clusters/lab/repair/").apply()
    assert site.live(config())["data"] == {"url": "db://first-value@host", "mode": "fast"}


def test_a_repair_never_brings_in_a_value_that_nobody_reviewed(site, store):
    site.deploy(web=App(secret(password="${password}"), variables=VARIABLES))
    site.delete(secret())
    store.secrets["shop/prd"]["PASSWORD"] = "second-value"
    site.check()

    assert "has changed in its store" in site.plan("clusters/lab/repair/")["error"]
    site.sweep()[0].apply()
    assert live_values(site) == {"password": b"second-value"}


def test_whatever_is_put_in_a_secrets_place_is_masked(site, store):
    site.deploy(web=App(deployment(args=["--verbose", "--password=${password}"]), variables=VARIABLES))
    containers = [{"name": "main", "image": "app:1", "args": ["--password=by-hand", "--verbose"]}]

    site.edit(deployment(), {"spec": {"template": {"spec": {"containers": containers}}}})

    site.check()
    assert drift_of(site, "Deployment web") == [
        (
            "spec.template.spec.containers[main].args",
            ["******** (live value)", "--verbose"],
            ["--verbose", "--password=******** (applied value)"],
        )
    ]
