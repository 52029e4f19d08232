"""A process that loaded the keys before another rotated them."""

import pytest

from apps.base import blobs, installation
from apps.clusters.models import Instance, Override

OLD, NEW = "old-" * 8, "new-" * 8


@pytest.fixture
def rotate_elsewhere(keys, settings, monkeypatch):
    """Rotate as another process would: with settings of its own, and leaving this one's keys in memory."""

    def rotate(*given):
        own = settings.PILOTAGE_MASTER_KEY
        with monkeypatch.context() as patch:
            patch.setattr(installation.load, "cache_clear", lambda: None)
            keys.restart(*given)
            keys.rotate()
        settings.PILOTAGE_MASTER_KEY = own

    return rotate


@pytest.mark.parametrize("given", [(), (OLD, NEW)])
def test_one_that_can_reach_the_new_key_takes_it_up_and_loses_no_write(keys, rotate_elsewhere, given):
    keys.restart(*given)
    early = blobs.put(b"early")
    rotate_elsewhere(*given)

    late = blobs.put(b"late")
    assert keys.generations() == {0, 1}
    assert blobs.get_many([early, late]) == {early: b"early", late: b"late"}
    assert len(installation.keyring().encryption) == 2

    keys.rotate()
    assert (keys.generations(), blobs.get(late)) == ({2}, b"late")


def test_one_that_cannot_asks_to_be_restarted_and_loses_no_write(keys, shop, rotate_elsewhere, api, admin, client):
    old = keys.file.read_text().strip()
    keys.restart(old)
    Override.objects.create(instance=Instance.objects.get(cluster__name="staging", name="web"), variable="a", value="1")
    rotate_elsewhere(old, NEW)
    client.force_login(admin)

    answer = api(admin).get("clusters/staging/instances/web/")
    page = client.get("/clusters/staging/instances/web/")
    late = blobs.put(b"late")

    assert (answer.status_code, answer.json()["code"], page.status_code) == (503, "restart_needed", 503)
    assert "Restart Pilotage with the new secret key." in page.text
    keys.restart(NEW)
    assert blobs.get(late) == b"late"
