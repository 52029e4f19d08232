import pytest

from pilotage.secrets.connector import CONNECTORS

VALUE = "marker0value"


@pytest.fixture(autouse=True)
def hosted(connect, doppler):
    doppler.secrets["shop/prd"] = {"A": VALUE, "B": VALUE, "C": VALUE}
    connect("hosted", type="doppler", config=doppler.config)


def test_a_test_says_what_was_reached_or_why_not(root, doppler, refused):
    assert "Signed in" in root.post("connectors/hosted/test/").json()["message"]

    old, doppler.token = doppler.token, "another"
    response = root.post("connectors/hosted/test/")

    refused(response, 400, "store_failed", "refused the token")
    assert old not in response.text


def test_names_are_listed_a_level_at_a_time_and_paged(root, refused):
    assert root.get("connectors/hosted/names/").json()["results"] == [{"path": "shop/", "key": ""}]

    first = root.get("connectors/hosted/names/?path=shop/prd&page_size=2").json()

    assert first["results"] == [{"path": "shop/prd", "key": "A"}, {"path": "shop/prd", "key": "B"}]
    assert root.get(first["next"]).json() == {"results": [{"path": "shop/prd", "key": "C"}], "next": None}
    refused(root.get("connectors/hosted/names/?path=shop/../other"), 400, "slashes")
    refused(root.get("connectors/hosted/names/?cluster=nowhere"), 404, "nowhere")


def test_a_connector_that_crashes_is_not_quoted(root, monkeypatch, refused, caplog):
    monkeypatch.setattr(CONNECTORS["doppler"], "check", lambda _: int(VALUE))

    response = root.post("connectors/hosted/test/")

    refused(response, 400, "ValueError")
    assert VALUE not in response.text + caplog.text
