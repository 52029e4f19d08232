from django.utils import timezone

from apps.clusters import live_nodes
from apps.clusters.models import Cluster
from apps.plans.inventory import this_installation
from tests.project.builders import node, template, tree


def test_nodes_are_shown_as_declared_beside_live_with_the_age_of_that(visit, upload, admin):
    needing = template("web", spec="requirements: [{type: nodeLabel, key: disk, value: ssd}]")
    upload(
        dict(tree(needing, node("n1", "{role: controller, address: a, labels: {disk: ssd}, annotations: {x: <b>}}")))
    )
    page = visit(admin, "/clusters/prod/nodes/")
    assert ("not read yet" in page.text("#nodes"), page.text("#node-n1 .of-node")) == (True, "Unknown")

    metadata = {"labels": {"kustodian.io/disk": "hdd"}, "annotations": {"arguments": "--token=private"}}
    seen = {name: {"metadata": {"name": name, **metadata}} for name in ("n1", "other")}
    live_nodes.note_seen(Cluster.objects.get(), this_installation(), seen, timezone.now())
    page = visit(admin, "/clusters/prod/nodes/")
    assert page.texts("#node-n1 tbody tr") == [
        "label kustodian.io/disk ssd Differs: hdd",
        "annotation x <b> Differs: not set",
    ]
    assert page.texts("#nodes .of-node") == ["Differs", "Not declared"]
    assert ("read just now" in page.text("#nodes"), "private" in page.source) == (True, False)
    assert page.text("#requirements .state") == "Not met"
    assert visit(admin, "/clusters/prod/nodes/?q=oth").texts(".node strong") == ["other"]

    live_nodes.note_unread(Cluster.objects.get(), "No answer came.")
    page = visit(admin, "/clusters/prod/nodes/")
    assert ("No answer came." in page.text("#unread"), page.texts("#nodes .of-node")) == (True, ["Unknown"] * 2)
    assert "needs an SSH user" in visit(admin, "/clusters/prod/k0sctl/").source


def test_a_providers_file_is_downloaded_delivered_and_stopped(visit, upload, admin):
    auth = "auth: {provider: authelia, type: oidc, app_name: web, config: {redirect_uris: ['https://a.test/cb']}}"
    upload(dict(tree(template("web", auth))))
    assert "Not mapped WEB_CLIENT_SECRET" in visit(admin, "/clusters/prod/sign-in/").text("#apps")
    download = visit(admin, "/clusters/prod/sign-in/authelia/")
    assert download.response["Content-Disposition"] == 'attachment; filename="authelia.yml"'
    assert 'client_secret: "${WEB_CLIENT_SECRET}"' in download.source

    form = visit(admin, "/clusters/prod/sign-in/authelia/deliver/")
    assert "must be a DNS label" in form.submit("Save", namespace="Not One").text()
    assert "pilotage.authelia" in form.submit("Save", namespace="auth").text("#instances")
    page = visit(admin, "/clusters/prod/sign-in/")
    assert "auth/pilotage-authelia" in page.text("#providers")
    assert "pilotage.authelia" not in page.submit("Stop delivering").text("#instances")
    assert "stopped delivering Authelia's file" in visit(admin, "/activity/").text()
