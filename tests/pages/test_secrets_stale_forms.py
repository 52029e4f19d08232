"""A form in the admin that was opened before someone else's change undoes it only after a warning."""

import pytest

from apps.secrets.models import Connector, Manager


@pytest.fixture
def root(api, admin, shop):
    """Someone else, who has made the connector `store`."""
    client = api(admin)
    assert client.post("connectors/", {"name": "store", "type": "builtin", "projects": ["shop"]}).status_code == 201
    return client


def test_a_connectors_form_does_not_bring_back_a_revoked_grant(visit, admin, root):
    connector = Connector.objects.get()
    page = visit(admin, f"/admin/secrets/connector/{connector.pk}/change/")
    root.patch("connectors/store/", {"projects": []})

    page = page.submit("Save", refresh_seconds="soon").submit("Save", refresh_seconds=60)

    assert "edited the connector store, and changed its grants" in page.text(".errornote")
    assert not connector.grants.exists()
    page.submit("Save")
    assert connector.grants.exists()


def test_a_stored_value_makes_no_form_stale(visit, admin, root):
    page = visit(admin, f"/admin/secrets/connector/{Connector.objects.get().pk}/change/")
    root.put("connectors/store/values/A/", {"value": "a"})

    page.submit("Save", refresh_seconds=60)

    assert Connector.objects.get().refresh_seconds == 60


def test_a_managers_form_does_not_drop_a_new_secret(visit, admin, root):
    providers = [{"name": "app", "secret_name": "app"}]
    root.post("managers/", {"name": "shop", "project": "shop", "providers": providers, "secrets": [{"name": "DB"}]})
    row = Manager.objects.get()
    page = visit(admin, f"/admin/secrets/manager/{row.pk}/change/")
    root.put("managers/shop/secrets/TOKEN/", {})

    page = page.submit("Save")

    assert ("added secret TOKEN" in page.text(".errornote"), row.secrets.count()) == (True, 2)
    page.submit("Save")
    assert row.secrets.count() == 1
