import stat
from dataclasses import replace

import pytest
from cryptography.exceptions import InvalidTag
from django.contrib.sessions.models import Session

from apps.base import blobs, installation, reencrypting
from apps.base.models import Blob
from apps.clusters.models import Cluster, Connection
from pilotage.errors import PilotageError
from pilotage.secrets.keyring import Keyring, WrongKeyError
from tests.support.plans import App, config, secret

OLD, NEW = "old-" * 8, "new-" * 8


@pytest.fixture
def stored(keys, shop):
    cluster = Cluster.objects.get(name="staging")
    return Connection.objects.create(cluster=cluster, credentials={"token": "first"}, server="https://127.0.0.1:1")


def token():
    return Connection.objects.get().credentials["token"]


@pytest.mark.slow
def test_a_deployment_goes_on_as_it_was_and_the_old_keys_open_nothing(keys, site):
    site.deploy(web=App(config(a="${a}"), secret(password="hunter2"), variables={"a": "one"}))
    site.override("web", "a", "two")
    site.plan().apply()
    old_master, old, before = keys.file.read_text().strip(), installation.keyring(), keys.ciphertexts()

    output = keys.rotate()

    after = keys.ciphertexts()
    assert after.keys() >= {"Blob.content", "Connection.credentials", "Override.value", "Change.intent"}
    assert f"Values encrypted anew: {sum(map(len, before.values()))}." in output
    old_in_every_place = replace(old, encryption=old.encryption * 2)
    for value in (value for values in after.values() for value in values):
        with pytest.raises(InvalidTag):
            old_in_every_place.decrypt(value)
    with pytest.raises(WrongKeyError):
        keys.restart(old_master)
    keys.restart()
    assert (site.cluster["pending"], site.check()["drift"], site.plan()["status"]) == (False, "none", "empty")
    site.assert_converged()

    approved = site.publish(web=[config(a="three"), secret(password="hunter3")]).plan().approve()
    keys.rotate()
    assert approved.post("apply").status_code == 202
    assert approved.settled()["status"] == "applied"
    assert site.live(config())["data"] == {"a": "three"}


def test_the_file_is_replaced_by_one_that_only_its_owner_reads(keys, stored):
    old = keys.file.read_text().strip()

    output = keys.rotate()

    new = keys.file.read_text().strip()
    assert (new != old, new in output, old in output) == (True, False, False)
    assert list(keys.file.parent.iterdir()) == [keys.file]
    assert stat.S_IMODE(keys.file.stat().st_mode) == 0o600


def test_a_file_that_is_a_link_stays_one(keys, stored, tmp_path):
    keys.file.symlink_to(keys.file.rename(tmp_path / "elsewhere"))
    keys.rotate()
    keys.restart((tmp_path / "elsewhere").read_text().strip())
    assert (token(), keys.file.is_symlink()) == ("first", True)


def test_more_rows_than_one_batch_are_all_moved(keys):
    contents = [b"%d" % number for number in range(2 * reencrypting.ROWS_AT_ONCE + 1)]
    names = blobs.put_many(contents)
    keys.rotate()
    assert (keys.generations(), sorted(blobs.get_many(names).values())) == ({1}, sorted(contents))
    assert (blobs.put_many(contents), Blob.objects.count()) == (names, len(names))


def test_sessions_end_while_tokens_and_passwords_go_on(keys, stored, api, admin, client):
    admin.set_password("a long password")
    admin.save()
    with_token = api(admin)
    client.force_login(admin)

    keys.rotate()

    assert not Session.objects.exists()
    assert with_token.get("clusters/").status_code == 200
    assert client.login(username=admin.username, password="a long password")


def test_a_key_from_the_environment_is_replaced_by_the_one_given(keys):
    keys.restart(OLD, NEW)
    name = blobs.put(b"kept")

    assert "Make it PILOTAGE_SECRET_KEY" in keys.rotate()

    with pytest.raises(WrongKeyError, match="key in PILOTAGE_SECRET_KEY does not open"):
        keys.restart(OLD)
    keys.restart(NEW)
    assert (blobs.get(name), keys.generations(), keys.file.exists()) == (b"kept", {1}, False)


@pytest.mark.parametrize(
    ("given", "given_next", "refusal"),
    [
        (OLD, "", "Set PILOTAGE_NEW_SECRET_KEY to a new key"),
        (OLD, OLD, "other than that in PILOTAGE_SECRET_KEY"),
        ("", NEW, "but PILOTAGE_SECRET_KEY is not"),
    ],
)
def test_a_refused_rotation_changes_nothing(keys, given, given_next, refusal):
    keys.file.write_text(OLD)
    name = blobs.put(b"kept")
    keys.restart(given, given_next)

    with pytest.raises(PilotageError, match=refusal):
        keys.rotate()

    keys.restart()
    assert (blobs.get(name), keys.generations(), keys.file.read_text()) == (b"kept", {0}, OLD)


@pytest.mark.parametrize("writer", ["restarted", "stale"])
def test_a_value_that_is_changed_meanwhile_is_not_overwritten(keys, stored, monkeypatch, writer):
    old, decrypt = installation.keyring(), Keyring.decrypt

    def write_between_read_and_update(self, encrypted):
        if (plain := decrypt(self, encrypted)) == b'{"token": "first"}':
            with monkeypatch.context() as patch:
                patch.setattr("apps.base.fields.keyring", lambda: old if writer == "stale" else self)
                Connection.objects.update(credentials={"token": "second"})
        return plain

    monkeypatch.setattr(Keyring, "decrypt", write_between_read_and_update)
    if writer == "stale":
        with pytest.raises(PilotageError, match=r"meanwhile used the old key \(values: 1\)"):
            keys.rotate()
        assert token() == "second"
    keys.rotate()

    assert (token(), len(keys.generations())) == ("second", 1)


def test_an_empty_database_has_nothing_to_rotate(keys):
    with pytest.raises(PilotageError, match="nothing to rotate"):
        keys.rotate()
    assert not keys.file.exists()
