"""`pilotage manage prepare`: all that a database needs before the server starts. It may be run at every start."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection

from apps.accounts.actions import create_first_admin
from apps.accounts.models import User
from apps.base import installation
from pilotage.secrets.keyring import WrongKeyError

ADVISORY_LOCK = int.from_bytes(b"pilotage")


class Command(BaseCommand):
    help = "Migrate the database, check the secret key, and create the user admin at the first start."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        with _alone():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            try:
                installation.load()
            except WrongKeyError as error:
                raise CommandError(str(error)) from None
            if not User.objects.exists():
                self._create_admin()

    def _create_admin(self) -> None:
        given = os.environ.get("PILOTAGE_BOOTSTRAP_PASSWORD")
        token = os.environ.get("PILOTAGE_BOOTSTRAP_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise CommandError(
                "PILOTAGE_BOOTSTRAP_TOKEN cannot be sent in a header. Make one with `openssl rand -hex 32`."
            )
        password = given or secrets.token_hex(10)
        admin = create_first_admin(password, token)
        self.stdout.write(f"Created the user {admin}.")
        if not given:
            self.stdout.write(f"Password: {password}")
            self.stdout.write(f"It is shown only now. `pilotage manage changepassword {admin}` sets another.")


@contextmanager
def _alone() -> Iterator[None]:
    """Wait for any other server that is preparing the same database."""
    if connection.vendor == "sqlite":
        with Path(f"{connection.settings_dict['NAME']}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
