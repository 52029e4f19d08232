from apps.clusters.models import Cluster
from apps.secrets import actions
from tests.support.projects import WEB, cluster_files


def test_only_those_that_apply_to_one_of_the_clusters_are_found(root, shop, upload):
    upload(WEB | cluster_files("edge", "web", environment="live"), project="blog")
    for name, scope in {
        "shop": {"project": "shop"},
        "live": {"environment": "live"},
        "shop-live": {"project": "shop", "environment": "live"},
        "shop-test": {"project": "shop", "environment": "test"},
        "edge": {"cluster": "edge"},
        "production": {"cluster": "production"},
    }.items():
        assert root.post("managers/", {"name": name, **scope}).status_code == 201

    def over(*names):
        return [each.name for each in actions.managers_over(Cluster.objects.filter(name__in=names))]

    assert over("staging", "edge") == ["edge", "live", "shop", "shop-test"]
    assert over() == []
