from datetime import UTC, datetime, timedelta

import pytest

from pilotage.policy import Capability

HOURLY = {"every": timedelta(hours=1)}


def at(hour, minute=0, day=10):
    return datetime(2026, 1, day, hour, minute, tzinfo=UTC)


@pytest.mark.parametrize(
    ("options", "last", "completed", "due"),
    [
        pytest.param(HOURLY, None, 0, at(8, 10), id="at once"),
        pytest.param(HOURLY | {"start": at(12)}, None, 0, at(12), id="at its start"),
        pytest.param(HOURLY, at(8, 12), 1, at(9, 10), id="without drifting"),
        pytest.param(HOURLY, at(14, 30), 2, at(15, 10), id="once for all that were missed"),
        pytest.param(HOURLY | {"start": at(20)}, at(9, 10), 2, at(20), id="at a start that was moved"),
        pytest.param(HOURLY | {"completions": 2}, at(9, 10), 2, None, id="never after its completions"),
        pytest.param({"cron": "0 * * * *"}, None, 0, at(9), id="cron"),
        pytest.param({"cron": "0 * * * *"}, at(9), 1, at(10), id="cron again"),
        pytest.param({"cron": "0 * * * *", "start": at(12)}, None, 0, at(12), id="cron from its start"),
        pytest.param({"cron": "0 * * * *", "start": at(1)}, None, 0, at(9), id="cron with a start in the past"),
        pytest.param({"cron": "0 9 * * *", "timezone": "Asia/Tokyo"}, None, 0, at(0, day=11), id="cron in a zone"),
    ],
)
def test_when_a_schedule_first_seen_at_ten_past_eight_is_due(options, last, completed, due):
    chores = Capability("chores")
    chores.schedule(**options)(lambda: None)
    assert chores.schedules[0].due(at(8, 10), last, completed) == due
