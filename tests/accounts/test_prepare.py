import io
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from django.core.management import call_command

from apps.accounts import tokens
from apps.accounts.access import Right, may
from apps.accounts.models import Token, User
from apps.base import installation
from pilotage.secrets.keyring import WrongKeyError


def prepare():
    output = io.StringIO()
    call_command("prepare", stdout=output)
    return output.getvalue()


def test_a_password_is_made_and_shown_once(db):
    password = re.search(r"^Password: (\S+)$", prepare(), re.MULTILINE)[1]

    admin = User.objects.get(username="admin")
    assert admin.check_password(password)
    assert may(admin, Right.ADMINISTER)
    assert not Token.objects.exists()
    assert prepare() == ""


def test_the_bootstrap_settings_count_at_the_first_start_only(db, monkeypatch):
    for secret in ("first", "second"):
        monkeypatch.setenv("PILOTAGE_BOOTSTRAP_PASSWORD", f"{secret}-password")
        monkeypatch.setenv("PILOTAGE_BOOTSTRAP_TOKEN", f"{secret}-token\n")
        assert secret not in prepare()

    assert tokens.use("first-token").user.check_password("first-password")
    assert tokens.use("second-token") is None


def test_a_wrong_key_stops_the_start(db, settings):
    prepare()
    settings.PILOTAGE_MASTER_KEY = replace(settings.PILOTAGE_MASTER_KEY, given="another key, which is long enough")
    installation.load.cache_clear()

    with pytest.raises(WrongKeyError, match="does not open this database"):
        prepare()


def test_two_servers_may_start_at_once(tmp_path):
    command = [sys.executable, "-m", "pilotage", "manage", "prepare"]
    environment = {**os.environ, "PILOTAGE_HOME": str(tmp_path)}
    both = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) for _ in range(2)]

    outputs = [process.communicate()[0] for process in both]

    assert [process.returncode for process in both] == [0, 0]
    assert "".join(outputs).count("Password:") == 1
