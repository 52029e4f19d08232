import pytest
from django.db.models import F

from apps.clusters.models import Cluster, Instance, Override
from pilotage.secrets.masking import MASK
from tests.support.projects import SHOP, cluster_files, document, template_files

INSTANCE = "clusters/staging/instances/web/"
GREETING = f"{INSTANCE}overrides/greeting/"


def greeting(client):
    (value,) = [each for each in client.get(INSTANCE).json()["values"] if each["name"] == "greeting"]
    return value["value"], value["origin"], value["project_value"]


def version():
    return Cluster.objects.get(name="staging").inputs_version


def test_an_override_makes_the_cluster_pending_until_it_is_cleared(api, operator, shop):
    client, before = api(operator), version()
    Instance.objects.update(applied_digest=F("inputs_digest"))

    assert client.put(GREETING, {"value": "hi"}).json()["pending"] is True
    assert greeting(client) == ("hi", "override", "hello")
    client.put(GREETING, {"value": "hi"})
    assert version() == before + 1

    assert client.delete(GREETING).status_code == 204
    assert client.get("clusters/staging/").json()["pending"] is False
    assert (version(), shop.revisions.count()) == (before + 2, 1)
    assert client.delete(GREETING).status_code == 204


@pytest.mark.parametrize(
    ("written", "text"), [("3", "3"), ("1.10", "1.10"), ("false", "false"), ('""', ""), ('" a\\n"', " a\n")]
)
def test_a_value_is_taken_as_it_was_written(api, operator, shop, written, text):
    api(operator).put(GREETING, f'{{"value": {written}}}', content_type="application/json")

    assert greeting(api(operator))[0] == text


def test_an_override_survives_an_upload(api, operator, upload, shop):
    api(operator).put(GREETING, {"value": "hi"})

    upload(SHOP | cluster_files("staging", "web", values={"greeting": "hey"}))

    assert greeting(api(operator)) == ("hi", "override", "hey")


def test_it_is_dropped_when_the_project_catches_up_and_no_plan_is_asked_for(api, operator, upload, shop):
    api(operator).put(GREETING, {"value": "hi"})
    before = version()

    upload(SHOP | cluster_files("staging", "web", values={"greeting": "hi"}))

    assert greeting(api(operator)) == ("hi", "cluster", "hi")
    assert version() == before
    assert len(api(operator).get("activity/?verb=override.dropped").json()["results"]) == 1


def test_setting_the_projects_own_value_leaves_no_override(api, operator, shop):
    for value in ("hi", "hello"):
        api(operator).put(GREETING, {"value": value})

    assert greeting(api(operator)) == ("hello", "default", "hello")


def test_it_stays_while_any_kustomization_has_another_default(api, operator, upload):
    kustomizations = [
        {"name": default, "path": "./app", "substitutions": [{"name": "greeting", "default": default}]}
        for default in ("hello", "hi")
    ]
    upload(SHOP | {"templates/web/template.yaml": document("Template", "web", {"kustomizations": kustomizations})})

    api(operator).put(GREETING, {"value": "hello"})

    assert greeting(api(operator))[1] == "override"


def test_it_waits_unused_while_its_variable_is_not_declared(api, operator, upload, shop):
    client = api(operator)
    client.put(GREETING, {"value": "hi"})

    upload(SHOP | template_files("web"))
    instance = client.get(INSTANCE).json()
    assert [each["name"] for each in instance["values"]] == ["namespace"]
    assert [each["variable"] for each in instance["overrides"]] == ["greeting"]

    upload(SHOP)
    assert greeting(client) == ("hi", "override", "hello")

    upload(SHOP | template_files("web"))
    assert client.delete(GREETING).status_code == 204
    assert not Override.objects.exists()


@pytest.mark.parametrize(
    ("variable", "value", "code"),
    [
        ("greting", "hi", "unknown_variable"),
        ("replicas", "many", "invalid_value"),
        ("namespace", "Not A Label", "invalid_value"),
        ("password", MASK, "invalid"),
        ("greeting", None, "invalid"),
        ("greeting", "a\0b", "invalid"),
        ("greeting", {"a": 1}, "invalid"),
    ],
)
def test_a_value_that_cannot_be_used_is_refused(api, operator, shop, variable, value, code):
    response = api(operator).put(f"{INSTANCE}overrides/{variable}/", {"value": value})

    assert (response.status_code, response.json()["code"]) == (400, code)
    assert not Override.objects.exists()


def test_clearing_a_misspelt_variable_says_so(api, operator, shop):
    assert "Did you mean 'greeting'?" in api(operator).delete(f"{INSTANCE}overrides/greting/").json()["message"]
