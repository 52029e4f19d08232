"""A rotation that ends at any step leaves a database that opens, and another run finishes the job."""

import itertools
from pathlib import Path

import pytest
from django.db import connection

from apps.base import blobs, installation
from pilotage.secrets.keyring import WrongKeyError

CONTENTS = [b"one", b"two", b"three"]


class Killed(BaseException):
    pass


def dying(step, moment):
    """Return a wrapper for statements that dies before or after the write with this number."""
    writes = itertools.count()

    def wrapper(execute, sql, *arguments):
        if not (sql.startswith(("UPDATE", "DELETE")) and next(writes) == step):
            return execute(sql, *arguments)
        if moment == "after":
            execute(sql, *arguments)
        raise Killed

    return wrapper


@pytest.mark.parametrize("given", [(), ("old-" * 8, "new-" * 8)], ids=["file", "environment"])
@pytest.mark.parametrize(("step", "moment"), [(0, "before"), (0, "after"), (1, "before"), (3, "after"), (4, "after")])
def test_at_each_write(keys, given, step, moment):
    keys.restart(*given)
    names = blobs.put_many(CONTENTS)
    old = given[0] if given else keys.file.read_text().strip()

    with pytest.raises(Killed), connection.execute_wrapper(dying(step, moment)):
        keys.rotate()

    keys.restart(*given)
    names.append(blobs.put(b"between"))
    assert [blobs.get(name) for name in names] == [*CONTENTS, b"between"]
    keys.rotate()
    with pytest.raises(WrongKeyError):
        keys.restart(old)
    keys.restart(*given[1:])
    assert [blobs.get(name) for name in names] == [*CONTENTS, b"between"]
    assert keys.generations() == {len(installation.keyring().encryption) - 1}
    assert not Path(f"{keys.file}.new").exists()
