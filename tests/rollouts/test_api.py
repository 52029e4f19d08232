"""Bad input to the routes of stages and gates."""

import pytest

WINDOW = {"days": ["mon"], "start": "09:00", "end": "17:00"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"stages": [{"name": "a", "labels": {"ring": "0"}}]}, "matches no cluster: none has the label ring=0"),
        (
            {"stages": [{"name": "a", "environments": ["live"]}, {"name": "b", "clusters": ["production"]}]},
            "two stages",
        ),
        ({"stages": [{"name": "a", "environment": "live"}]}, "Did you mean 'environments'"),
        ({"stages": [{"name": "a", "environments": ["live"], "at_once": 0}]}, "at_once"),
        ({"stages": [{"name": "a", "environments": ["live"]}] * 21}, "no more than 20"),
        ({"stages": ["live"]}, "stages"),
    ],
)
def test_stages_are_refused_with_the_cause(api, admin, shop, body, cause):
    for response in (
        api(admin).put("projects/shop/stages/", body),
        api(admin).post("rollouts/", {"project": "shop", **body}),
    ):
        assert (response.status_code, cause in response.text) == (400, True), response.text


def test_a_rollout_to_a_cluster_with_no_credentials_is_refused(api, admin, shop):
    stages = [{"name": "a", "environments": ["live"]}]
    assert "no credentials for production" in api(admin).post("rollouts/", {"project": "shop", "stages": stages}).text
    assert "no connected cluster" in api(admin).post("rollouts/", {"project": "shop"}).text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"windows": [WINDOW | {"days": []}]}, "never opens"),
        ({"windows": [WINDOW | {"end": "09:00"}]}, "never opens"),
        ({"windows": [WINDOW | {"days": ["monday"]}]}, "not a valid choice"),
        (
            {"freezes": [{"start": "2030-01-01T00:00Z", "end": "2030-01-02T00:00", "reason": "x"}]},
            "Leave the time zone out",
        ),
        ({"approvals": 0}, "approvals"),
    ],
)
def test_gates_are_refused_with_the_cause(api, admin, shop, body, cause):
    response = api(admin).patch("environments/live/gates/", body)
    assert (response.status_code, cause in response.text) == (400, True), response.text


def test_gates_come_back_as_they_were_sent_and_need_a_zone_that_exists(api, admin, shop):
    freeze = {"start": "2030-01-01T00:00:00", "end": "2030-01-02T00:00:00", "reason": "x"}
    gates = {"approvals": 2, "author_counts": False, "windows": [WINDOW], "freezes": [freeze]}
    assert api(admin).patch("environments/live/gates/", gates).json() == gates
    assert api(admin).patch("environments/live/gates/", {"approvals": 3}).json() == gates | {"approvals": 3}

    api(admin).patch("clusters/staging/", {"timezone": "Europe/Pariss"})
    refused = api(admin).patch("environments/test/gates/", gates).json()["message"]
    assert "No window would ever open on staging. There is no time zone 'Europe/Pariss'. Did you mean" in refused
