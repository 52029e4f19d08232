import pytest
import yaml
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.clusters.models import Connection

PAGE = "/clusters/staging/connection/"


def secrets_of(kubeconfig):
    return [value for entry in yaml.safe_load(kubeconfig)["users"] for value in entry["user"].values()]


def test_a_context_is_chosen_without_the_kubeconfig_coming_back(visit, admin, shop, lab):
    choice = visit(admin, PAGE).submit("Connect", pasted=lab.kubeconfig)
    assert choice.texts("fieldset label") == ["admin", "user"]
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
