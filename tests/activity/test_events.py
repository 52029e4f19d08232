from django.utils import timezone

from apps.activity.models import Event
from tests.support.projects import SHOP

INSTANCE = "clusters/staging/instances/web/"


def events(client, **query):
    return client.get("activity/", query).json()["results"]


def test_an_event_says_who_changed_what(api, operator, shop):
    api(operator).patch(INSTANCE, {"values": {"greeting": "hi"}})

    (event,) = events(api(operator), verb="instance.")

    assert event.items() >= {"actor": "operator", "project": "shop", "cluster": "staging"}.items()
    assert event["message"] == "edited the instance web on staging"
    assert (event["before"]["values"], event["after"]["values"]) == ({}, {"greeting": "hi"})


def test_what_changes_nothing_writes_no_event(api, admin, upload, shop):
    before = Event.objects.count()

    upload(SHOP)
    api(admin).patch(INSTANCE, {"enabled": True})
    api(admin).patch("clusters/staging/", {"region": ""})
    api(admin).put("clusters/staging/environment/", {"environment": "test"})
    api(admin).delete("clusters/staging/credentials/")

    assert Event.objects.count() == before


def test_events_are_filtered_and_come_newest_first(api, admin, operator, shop):
    client, start = api(operator), timezone.now()
    client.put(f"{INSTANCE}overrides/replicas/", {"value": 2})
    client.delete(f"{INSTANCE}overrides/replicas/")

    for query in ({"since": start.isoformat()}, {"actor": "operator", "cluster": "staging"}, {"search": "replicas"}):
        assert [each["verb"] for each in events(client, **query)] == ["override.cleared", "override.set"]
    assert events(client, plan=1) == []
