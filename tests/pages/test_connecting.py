import pytest
import yaml
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.clusters.models import Connection, Environment
from tests.support.people import make_user
from tests.support.projects import cluster_files

PAGE = "/clusters/staging/connection/"


def secrets_of(kubeconfig):
    return [value for entry in yaml.safe_load(kubeconfig)["users"] for value in entry["user"].values()]


def test_a_context_is_chosen_without_the_kubeconfig_coming_back(visit, admin, shop, lab):
    choice = visit(admin, PAGE).submit("Connect", pasted=lab.kubeconfig)
    server = yaml.safe_load(lab.kubeconfig)["clusters"][0]["cluster"]["server"]
    assert choice.texts("fieldset label") == [f"admin ({server})", f"user ({server})"]
    stored = str([session.get_decoded() for session in Session.objects.all()])
    connected = choice.submit("Connect", context="user")

    assert Connection.objects.get().context == "user"
    assert "Connected to Kubernetes v1." in connected.text()
    assert "These rights are missing." in connected.text()
    assert [each for each in secrets_of(lab.kubeconfig) if each in choice.source + connected.source + stored] == []
    assert "no longer held" in visit(admin, f"{PAGE}context/").text()


def test_a_kubeconfig_is_held_for_one_cluster_only(visit, admin, shop, lab):
    visit(admin, PAGE).submit("Connect", pasted=lab.kubeconfig)
    assert "no longer held" in visit(admin, "/clusters/production/connection/context/").text()


def test_an_uploaded_file_with_one_context_connects_at_once(visit, admin, shop, lab):
    config = yaml.safe_load(lab.kubeconfig)
    config["contexts"] = [each for each in config["contexts"] if each["name"] == "admin"]
    saved = yaml.safe_dump(config).replace("\n", "\r\n").encode("utf-8-sig")
    page = visit(admin, PAGE).submit("Connect", uploaded=SimpleUploadedFile("config", saved))
    assert "RightsNone missing" in page.text()
    assert "Connected to Kubernetes" in page.submit("Test the connection").text()
    visit(admin, f"{PAGE}remove/").submit("Remove credentials")
    assert not Connection.objects.exists()


@pytest.mark.parametrize("pasted", ["token: [marker-7f3a", "token: marker-7f3a", " "])
def test_a_refused_kubeconfig_is_not_sent_back(visit, admin, shop, pasted):
    page = visit(admin, PAGE).submit("Connect", pasted=pasted)
    assert (page.status, "kubeconfig" in page.text("form [role=alert]")) == (400, True)
    assert "marker-7f3a" not in page.source


@pytest.mark.parametrize(
    ("names", "chosen"), [(["a", "b"], "a"), (["a", "edge"], "edge"), (["a", "edge", "declared"], "declared")]
)
def test_the_context_that_fits_the_cluster_is_preselected(visit, admin, upload, names, chosen):
    upload(cluster_files("edge", context="declared"))
    config = {
        "current-context": "a",
        "contexts": [{"name": name, "context": {"cluster": name}} for name in names],
        "clusters": [{"name": "a", "cluster": {"server": "https://me:marker-7f3a@127.0.0.1:1"}}],
    }

    page = visit(admin, "/clusters/edge/connection/").submit("Connect", pasted=yaml.safe_dump(config))

    assert page.html.select_one("[name=context][checked]")["value"] == chosen
    assert page.texts("fieldset label") == names


def test_connecting_to_the_same_server_as_a_visible_cluster_warns(visit, admin, shop, lab):
    def connect(user, page):
        return visit(user, page).submit("Connect", pasted=lab.kubeconfig).submit("Connect").text(".flashes")

    assert "same Kubernetes cluster" not in connect(admin, "/clusters/production/connection/")
    assert "the same Kubernetes cluster as production." in connect(admin, PAGE)
    flashes = connect(make_user("tester", "admin", environment=Environment.objects.get(name="test")), PAGE)
    assert ("Connected" in flashes, "production" in flashes) == (True, False)
