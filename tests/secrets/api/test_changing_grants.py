import pyrage

from apps.secrets.models import Connector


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
