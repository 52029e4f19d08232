import pytest

from apps.clusters.models import Environment
from tests.support.people import make_user


@pytest.fixture
def root(api, admin):
    return api(admin)


@pytest.fixture
def shop_admin(api, shop):
    return api(make_user("shop-admin", "admin", project=shop))


@pytest.fixture
def in_test(api, shop):
    """`in_test(role)` is a client with that role for the environment `test`, which holds `staging`."""
    return lambda role: api(make_user(f"test-{role}", role, environment=Environment.objects.get(name="test")))


@pytest.fixture
def connect(root, shop):
    """Create a connector: a built-in store that is granted to `shop`, unless the fields say otherwise."""

    def create(name="store", **fields):
        granted = {} if "grants" in fields else {"projects": ["shop"]}
        response = root.post("connectors/", {"name": name, "type": "builtin", **granted, **fields})
        assert response.status_code == 201, response.json()
        return response.json()

    return create


@pytest.fixture
def mapping():
    return {
        "name": "shop",
        "project": "shop",
        "providers": [{"name": "app", "secret_name": "app"}],
        "secrets": [{"name": "DB_PASSWORD"}],
        "injections": [{"secret": "DB_PASSWORD", "instance": "web"}],
    }


@pytest.fixture
def manager(root, connect, mapping):
    """The manager `shop`, as the API gives it, with its connector `store`."""
    connect()
    response = root.post("managers/", mapping)
    assert response.status_code == 201, response.json()
    return response.json()


@pytest.fixture
def refused():
    """`refused(response, status, *words)` checks the status, and that the error holds each of the words."""

    def check(response, status, *words):
        assert response.status_code == status, response.text
        assert [word for word in words if word not in response.text] == [], response.text

    return check
