from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from pilotage.policy.assets import Options, new_credentials, renewed
from tests.policy.assets.modules import IMAGE

OPTIONS = Options(image=IMAGE)


def test_a_renewal_keeps_what_the_webhooks_hold():
    first = new_credentials("shop", OPTIONS)
    second = renewed(first, "shop", OPTIONS)
    assert (second.token, second.ca, second.issued) == (first.token, first.ca, first.issued)
    assert second.key != first.key
    authority, leaf = (x509.load_pem_x509_certificate(each.encode()) for each in (first.ca, second.certificate))
    leaf.verify_directly_issued_by(authority)


@pytest.mark.parametrize(
    "moved", [{"namespace": "other"}, {"url": "https://Policies.example"}, {"url": "https://[::1]:8443"}]
)
def test_a_certificate_fits_one_host(moved):
    first, options = new_credentials("shop", OPTIONS), Options(image=IMAGE, **moved)
    assert not first.needs_renewal("shop", OPTIONS)
    assert not first.fits("shop", options)
    assert first.needs_renewal("shop", options)
    assert renewed(first, "shop", options).fits("shop", options)


def test_a_certificate_in_its_last_year_needs_renewal():
    old = renewed(new_credentials("shop", OPTIONS), "shop", OPTIONS, timedelta(days=300))
    assert old.expires <= datetime.now(UTC) + timedelta(days=300)
    assert old.needs_renewal("shop", OPTIONS)


def test_printing_credentials_shows_no_secret():
    credentials = new_credentials("shop", OPTIONS)
    assert credentials.token not in repr(credentials)
    assert "PRIVATE KEY" not in repr(credentials)
