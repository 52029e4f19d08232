import pyrage
import pytest

from apps.secrets.models import Connector
from tests.support.mapping import in_doppler
from tests.support.projects import SHOP, template_files


def test_listing_projects_keeps_the_limits_of_those_that_have_grants(root, connect):
    for name in ("blog", "wiki"):
        root.post("projects/", {"name": name})
    limited = [
        {"project": "shop", "environment": "test", "paths": []},
        {"project": "shop", "environment": None, "paths": ["shop/db#password"]},
    ]
    connect(grants=[*limited, {"project": "wiki"}])

    answer = root.patch("connectors/store/", {"projects": ["blog", "shop", "blog"]})

    assert answer.json()["grants"] == [*limited, {"project": "blog", "environment": None, "paths": []}]


def test_a_sops_connector_is_limited_by_environment_but_not_by_path(root, connect, refused):
    sops = {"type": "sops", "config": {"age_key": str(pyrage.x25519.Identity.generate())}}
    by_path = {"grants": [{"project": "shop", "paths": ["secrets/staging.yaml"]}]}
    made = connect("key", **sops, grants=[{"project": "shop", "environment": "test"}])

    refused(root.post("connectors/", {"name": "other", **sops, **by_path}), 400, "one key")
    refused(root.patch("connectors/key/", by_path), 400, "one key")

    assert (Connector.objects.count(), root.get("connectors/key/").json()) == (1, made)


def readers(client):
    return {each["cluster"]: each["connector"] for each in client.get("secrets/").json()["results"]}


@pytest.fixture
def one_each(root, connect, mapping):
    """A secret that names no connector, and is read through the only one of each environment."""
    for name in ("test", "live"):
        connect(name, grants=[{"project": "shop", "environment": name}])
    assert root.post("managers/", mapping).json()["default_connector"] == ""


def test_a_grant_that_leaves_a_mapped_secret_two_connectors_is_refused(root, one_each, connect, refused):
    connect(projects=[])
    new = {"name": "new", "type": "builtin", "projects": ["shop"]}

    refused(root.post("connectors/", new), 400, "invalid_mapping", "`DB_PASSWORD`", "cluster production")
    refused(root.patch("connectors/store/", {"projects": ["shop"]}), 400, "`DB_PASSWORD`")
    refused(root.patch("connectors/live/", {"grants": [{"project": "shop"}]}), 400, "cluster staging")

    for name in ("test", "live"):
        root.post("managers/", {"name": name, "project": "shop", "environment": name, "default_connector": name})
    assert root.post("connectors/", new).status_code == 201
    assert readers(root) == {"staging": "test", "production": "live"}


def test_a_grant_is_always_revoked_and_a_broken_cluster_blocks_no_other(root, one_each, connect):
    root.post("projects/", {"name": "blog"})

    assert root.patch("connectors/live/", {"projects": ["blog"]}).status_code == 200
    assert readers(root) == {"staging": "test", "production": None}

    connect(grants=[{"project": "shop", "environment": "live"}])
    assert readers(root) == {"staging": "test", "production": "store"}


@pytest.fixture
def hosted(connect, upload):
    """Create a Doppler connector. The project has a variable that names only that type."""
    upload(SHOP | template_files("web", {"name": "greeting", **in_doppler("GREETING")}))
    config = {"token": "dp.sa.marker0", "url": "http://127.0.0.1:1"}
    return lambda name, **grant: connect(name, type="doppler", config=config, grants=[{"project": "shop", **grant}])


def test_a_grant_that_leaves_a_variable_two_connectors_is_refused(root, hosted, refused):
    hosted("first")
    hosted("second", paths=["blog"])

    refused(root.patch("connectors/second/", {"grants": [{"project": "shop"}]}), 400, "`greeting`", "first and second")

    assert readers(root) == {"staging": "first", "production": "first"}


def test_narrowing_is_allowed_even_if_it_leaves_a_variable_two_connectors(root, hosted):
    hosted("wide", paths=["shop"])
    hosted("live", environment="live")

    narrower = {"project": "shop", "environment": "live", "paths": ["shop/prd#GREETING"]}
    assert root.patch("connectors/wide/", {"grants": [narrower]}).status_code == 200

    assert readers(root) == {"staging": None, "production": None}


def test_a_path_is_exchanged_for_another_though_a_variable_reads_it(root, hosted):
    hosted("only", paths=["shop"])

    assert root.patch("connectors/only/", {"grants": [{"project": "shop", "paths": ["blog"]}]}).status_code == 200
