from itertools import pairwise

from apps.clusters.models import Cluster
from apps.projects.revisions import current_files
from tests.support.projects import WEB, cluster_files, template_files


def declared(name):
    cluster = Cluster.objects.get(name=name)
    return current_files(cluster.project).clusters[name].document


def test_a_cluster_is_created_in_its_environment(visit, admin, shop):
    fields = {"name": "edge", "environment": "test", "labels": "team=shop\n\nitems = 2", "values": "greeting=a=b"}
    page = visit(admin, "/clusters/-/new/").submit("Add cluster", **fields)
    assert sorted(page.texts(".facts .tag")) == ["items=2", "team=shop"]
    assert declared("edge").spec.values == {"greeting": "a=b"}
    assert Cluster.objects.get(name="edge").environment.name == "test"


def test_a_line_that_is_no_pair_is_named(visit, operator, shop):
    page = visit(operator, "/clusters/staging/settings/").submit("Save", labels="team=shop\nzone")
    assert page.texts(".errorlist") == ["Line 2 is not of the form name=value."]


def test_an_edit_neither_shows_nor_loses_values_that_it_cannot_hold(visit, operator, upload):
    values = {"password": "marker-7f3a", "greeting": "two\nlines\n", "replicas": "1"}
    upload(WEB | cluster_files("staging", "web", values=values))
    page = visit(operator, "/clusters/staging/settings/")
    assert "marker-7f3a" not in page.source
    typed = page.html.find(id="id_values").get_text().replace("replicas=1", "replicas=3")
    page.submit("Save", values=typed)
    assert declared("staging").spec.values == values | {"replicas": "3"}


def test_a_changed_environment_waits_for_an_admin(visit, operator, admin, shop):
    page = visit(operator, "/clusters/production/settings/").submit("Save", environment="lax")
    assert "names the environment lax, but it stays in live until an admin moves it." in page.text()
    moved = visit(admin, "/clusters/production/environment/").submit("Move cluster")
    assert "until an admin" not in moved.text()
    assert Cluster.objects.get(name="production").environment.name == "lax"


def test_a_cluster_is_removed_and_then_forgotten(visit, admin, shop):
    assert "Orphaned" in visit(admin, "/clusters/staging/remove/").submit("Remove cluster").text()
    for page in ("settings/", "instances/web/", "instances/web/edit/", "new-instance/?template=web"):
        assert visit(admin, f"/clusters/staging/{page}").status == 200
    assert visit(admin, "/clusters/staging/forget/").submit("Forget cluster").texts("td:first-child") == ["production"]


def test_the_graph_puts_each_instance_right_of_what_it_needs(visit, viewer, upload):
    greeting = {"name": "greeting", "default": "hi"}
    files = template_files("db", greeting) | template_files("alone", greeting)
    files |= template_files("api", greeting, depends_on=["db/app"])
    files |= template_files("web", greeting, depends_on=["api/app", "db/app"])
    upload(files | cluster_files("staging", "web", "alone", "api", "db"))
    page = visit(viewer, "/clusters/staging/")
    assert page.texts(".graph text:first-of-type") == ["db", "api", "web"]
    lefts = [int(box["transform"].removeprefix("translate(").split()[0]) for box in page.html.select(".graph a")]
    assert all(left < right for left, right in pairwise(lefts))
    assert len(page.html.select(".graph .edge")) == 3
