"""The real commands, on a home of their own."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from pilotage.local.ports import free_ports
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.master_key import MasterKey
from tests.support.access import eventually
from tests.support.server import PILOTAGE, Command, sign_in

PASSWORD = "a long password"
COMMANDS = ["up --port={}", "web --port={}", "web --no-prepare --port={}", "worker", "beat", "rotate-key"]


def run(home, *arguments, **settings):
    environment = {**os.environ, "PILOTAGE_HOME": str(home), **settings}
    return subprocess.run([*PILOTAGE, *arguments], env=environment, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    run(folder, "manage", "prepare", PILOTAGE_BOOTSTRAP_PASSWORD=PASSWORD).check_returncode()
    return folder


@pytest.fixture
def home(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "home")


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_a_wrong_or_missing_key_stops_the_start_and_leaves_no_new_one(home, redis_url, command):
    arguments = command.format(*free_ports(1)).split()
    wrong = run(home, *arguments, REDIS_URL=redis_url, PILOTAGE_SECRET_KEY="wrong-" * 8)
    (home / "secret.key").unlink()
    missing = run(home, *arguments, REDIS_URL=redis_url)

    assert (wrong.returncode, missing.returncode) == (1, 1)
    assert "Error: The secret key in PILOTAGE_SECRET_KEY does not open this database." in wrong.stderr
    assert "Error: The secret key is missing" in missing.stderr
    assert "Traceback" not in wrong.stderr + missing.stderr
    assert list(home.glob("secret.key*")) == []


@pytest.mark.slow
def test_the_server_starts_after_a_rotation_is_killed_and_runs_through_the_next(home, tmp_path, redis_url):
    count = 3000
    fill = f"from apps.base import blobs; blobs.put_many(b'%d' % n for n in range({count}))"
    run(home, "manage", "shell", "-c", fill).check_returncode()
    settings, (port,) = {"PILOTAGE_HOME": str(home), "REDIS_URL": redis_url}, free_ports(1)

    def moved():
        with closing(sqlite3.connect(home / "pilotage.sqlite3")) as database:
            return database.execute("SELECT count(*) FROM base_blob WHERE substr(content, 1, 2) > x'0000'").fetchone()[
                0
            ]

    with Command([*PILOTAGE, "rotate-key"], tmp_path, settings) as rotation:
        eventually(moved)
        rotation.stop(signal.SIGKILL)
    assert 0 < moved() < count

    with Command([*PILOTAGE, "web", f"--port={port}"], tmp_path, settings) as web:
        web.expect("Listening at")
        with sign_in(f"http://127.0.0.1:{port}", PASSWORD) as browser:
            assert browser.get("/").status_code == 200
            assert f"Values encrypted anew: {count}." in run(home, "rotate-key").stdout
            assert browser.get("/").is_redirect
        with sign_in(f"http://127.0.0.1:{port}", PASSWORD) as browser:
            assert browser.get("/").status_code == 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_that_is_put_back_with_an_editor_opens_the_database(tmp_path, encoding):
    keys, master = Keyring.generate(), MasterKey(tmp_path / "secret.key")
    key = master.make()
    master.file.write_bytes(f"{key}\r\n".encode(encoding))

    assert master.unseal(keys.seal(key)) == keys
