"""Stages, schedules and likeness, with no database."""

import random
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from pilotage.fleet.likeness import edits
from pilotage.fleet.schedule import DAYS, Freeze, Schedule, ScheduleError, Window, zone_named
from pilotage.fleet.stages import Member, Stage, StageError, assign, position_of, usual_stages
from pilotage.kube.restarts import RESTART_ANNOTATION

MEMBERS = [
    Member("staging", "test", {}),
    Member("east", "live", {"ring": "0", "tier": "web"}),
    Member("west", "live", {"ring": "1", "tier": "web"}),
]
PARIS = ZoneInfo("Europe/Paris")
OFFICE = Window(days=DAYS[:5], start=time(9), end=time(17))


def test_a_stage_takes_what_fits_all_that_it_gives():
    stages = [
        Stage(name="a", environments=["test", "live"], labels={"ring": "0", "tier": "web"}),
        Stage(name="b", clusters=["west", "staging"], environments=["live"]),
    ]
    assert assign(stages, MEMBERS) == {"east": 0, "west": 1}


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ([], "at least one stage"),
        ([{}], "The stage s0 chooses no clusters"),
        ([{"environments": ["lve"]}], "the environment lve matches no cluster. Did you mean 'live'"),
        ([{"clusters": ["east", "wset"]}], "the name wset matches no cluster. Did you mean 'west'"),
        ([{"environments": ["test"], "labels": {"ring": "0"}}], "none has the environment test and the label ring=0"),
        ([{"labels": {"ring": "1"}}, {"environments": ["live"]}], "west is in two stages, s0 and s1"),
        ([{"clusters": ["east"]}, {"name": "s0", "clusters": ["west"]}], "The name s0 is taken"),
    ],
)
def test_stages_that_make_no_rollout_are_refused_with_the_cause(stages, cause):
    with pytest.raises(StageError, match=cause):
        assign([Stage(**{"name": f"s{at}", **each}) for at, each in enumerate(stages)], MEMBERS)


def test_a_cluster_that_has_come_to_fit_two_stages_goes_later_and_one_that_fits_none_goes_last():
    stages = [Stage(name="a", labels={"ring": "0"}), Stage(name="b", environments=["live"])]
    assert [position_of(stages, each) for each in MEMBERS] == [2, 1, 1]


def test_by_default_production_comes_last():
    order = ["Dev", "pre-prod", "staging2", "canary", "edge", "eu-production", "prod"]
    assert [each.name for each in usual_stages([Member(name, name, {}) for name in [*order[::-1], ""]])] == order


def closure(schedule, local):
    return schedule.closure(datetime.fromisoformat(local).replace(tzinfo=PARIS).astimezone(UTC), PARIS)


@pytest.mark.parametrize(
    ("now", "opens"),
    [
        ("2027-03-26T09:00", None),
        ("2027-03-26T08:59", "2027-03-26T08:00Z"),
        ("2027-03-26T17:00", "2027-03-29T07:00Z"),  # Summer time begins in between.
    ],
)
def test_a_window_goes_by_the_wall_clock(now, opens):
    closed = closure(Schedule(windows=[OFFICE]), now)
    assert (closed and closed.opens_at) == (opens and datetime.fromisoformat(opens))


def test_the_next_opening_is_the_first_open_minute():
    rng, start = random.Random(7), datetime.fromisoformat("2027-01-04")
    for _ in range(60):
        hours = [(rng.sample(DAYS, 2), rng.randrange(24), rng.randrange(1, 24)) for _ in range(rng.randrange(3))]
        spans = [(rng.randrange(300), rng.randrange(1, 60)) for _ in range(rng.randrange(3))]
        schedule = Schedule(
            windows=[Window(days=days, start=time(at), end=time((at + length) % 24)) for days, at, length in hours],
            freezes=[
                Freeze(start=start + timedelta(hours=at), end=start + timedelta(hours=at + length), reason="x")
                for at, length in spans
            ],
        )
        in_window = {
            (DAYS.index(day) * 24 + at + n) % 168 for days, at, length in hours for day in days for n in range(length)
        }
        frozen = {at + n for at, length in spans for n in range(length)}
        now = rng.randrange(300)
        first = next(hour for hour in range(now, 1000) if hour not in frozen and (not hours or hour % 168 in in_window))

        closed = closure(schedule, (start + timedelta(hours=now)).isoformat())
        assert (closed and closed.opens_at.replace(tzinfo=None)) == (
            start + timedelta(hours=first) if first > now else None
        )


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ({"windows": [{"days": [], "start": "09:00", "end": "17:00"}]}, "never opens, as it has no days"),
        ({"windows": [{"days": ["mon"], "start": "09:00", "end": "09:00"}]}, "never opens, as it ends when it starts"),
        ({"freezes": [{"start": "2027-02-01", "end": "2027-01-01", "reason": "x"}]}, "does not end after it starts"),
        ({"freezes": [{"start": "2020-01-01", "end": "9999-12-31T23:59", "reason": "x"}]}, "for over a year"),
    ],
)
def test_a_schedule_that_never_opens_is_refused(schedule, cause):
    with pytest.raises(ScheduleError, match=cause):
        Schedule.model_validate(schedule).check(datetime(2027, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize("name", ["europe/paris", "Europe/Pariss", "../../etc/passwd"])
def test_an_unknown_zone_is_refused(name):
    with pytest.raises(ScheduleError, match="no time zone"):
        zone_named(name)


def pod(replicas, *containers, mark=None):
    annotations = {"annotations": {RESTART_ANNOTATION: mark}} if mark else {}
    listed = [{"name": name, "image": image} for name, image in containers]
    return {"replicas": replicas, "metadata": annotations, "containers": listed}


def test_the_same_edit_is_alike_whatever_surrounds_it():
    small = edits(pod(1, ("app", "a:1")), pod(1, ("app", "a:2"), mark="plan-7"))
    large = edits(
        pod(9, ("proxy", "p"), ("app", "a:1"), mark="plan-1"), pod(9, ("proxy", "p"), ("app", "a:2"), mark="plan-8")
    )
    assert small == large


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((pod(1, ("a", "1")), pod(1, ("a", "3"))), (pod(1, ("a", "2")), pod(1, ("a", "3")))),
        ((pod(1, ("a", "1"), ("b", "1")), pod(1, ("b", "1"), ("a", "1"))), (pod(1), pod(1))),
        (({"a": 1}, {"a": 1, "emptyDir": {}}), ({"a": 1}, {"a": 1})),
        (({"a": 1}, {"a": 1, "b": {"c": 1, "d": {}}}), ({"a": 1}, {"a": 1, "b": {"c": 1}})),
        ((None, pod(1)), (None, pod(2))),
    ],
)
def test_edits_that_differ_at_all_are_set_apart(one, other):
    assert edits(*one) != edits(*other)
