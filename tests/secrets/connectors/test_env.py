import os

import pytest

from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, BINARY, VALUE, Reader

FILE = """\
# A comment
export APP_PLAIN=pa$$word#1 # why
APP_SINGLE='${APP_PLAIN} "ü" \\n'
APP_DOUBLE="${APP_PLAIN} \\"密\\"\\n"

APP_LINES="one
two"
APP_SPACED = a=b c
OTHER=outside
"""
IN_FILE = {
    "DOUBLE": '${APP_PLAIN} "密"\n'.encode(),
    "LINES": b"one\ntwo",
    "PLAIN": b"pa$$word#1",
    "SINGLE": '${APP_PLAIN} "ü" \\n'.encode(),
    "SPACED": b"a=b c",
}


@pytest.fixture
def store():
    return Reader("env", {})


@pytest.fixture
def filed(tmp_path):
    def write(content):
        (tmp_path / ".env").write_bytes(content.encode() if isinstance(content, str) else content)
        return Reader("env", {"prefix": "APP_", "dotenv_file": str(tmp_path / ".env")})

    return write


def test_variables_arrive_unchanged(store, monkeypatch):
    for name, value in (AWKWARD | {"BINARY": os.fsdecode(BINARY[1:])}).items():
        monkeypatch.setenv(f"PILOTAGE_VALUE_{name}", value)
    assert store.read_all([*AWKWARD, "BINARY"]) == [*AWKWARD_BYTES.values(), BINARY[1:]]


def test_only_what_is_under_the_prefix_is_read_or_listed(store, monkeypatch):
    monkeypatch.setenv("PILOTAGE_SECRET_KEY", VALUE)
    monkeypatch.setenv("PILOTAGE_VALUE_A", VALUE)
    monkeypatch.setenv("PILOTAGE_VALUE_EMPTY", "")

    for name in ("PILOTAGE_SECRET_KEY", "SECRET_KEY", "PATH", "EMPTY", "a"):
        assert f"PILOTAGE_VALUE_{name} is unset or empty" in store.missing(name)
    assert store.names() == ["A"]
    assert store.check() == "Variables that start with PILOTAGE_VALUE_: 1."


@pytest.mark.parametrize(
    "prefix", ["", "_", "P", "PILOTAGE", "PILOTAGE_", "pilotage_", "PILOTAGE_SECRET_", "DATABASE_", "REDIS_", "AWS_"]
)
def test_no_prefix_reaches_the_servers_own_settings(store, prefix):
    assert "prefix: " in store.but(prefix=prefix).refused_settings()


def test_ignoring_case_prefers_the_exact_spelling(store, monkeypatch):
    monkeypatch.setenv("pilotage_value_token", "lower")
    monkeypatch.setenv("PILOTAGE_VALUE_TOKEN", "upper")
    assert store.but(case_insensitive=True).read_all(["token", "TOKEN", "Token"]) == [b"lower", b"upper", b"upper"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_is_read_as_written_however_it_was_saved(filed, encoding, ending):
    store = filed(FILE.replace("\n", ending).encode(encoding))
    assert store.names() == list(IN_FILE)
    assert store.read_all(IN_FILE) == list(IN_FILE.values())
    assert "APP_PLAIN" not in os.environ


def test_a_real_variable_wins_over_the_file(filed, monkeypatch):
    monkeypatch.setenv("APP_PLAIN", "real")
    assert filed(FILE).read("PLAIN") == b"real"


@pytest.mark.parametrize("line", ["APP_A=", "APP_A=''", "APP_A= # fill this in"])
def test_an_empty_value_is_missing(filed, line):
    assert "unset or empty" in filed(line).missing("A")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"APP_A=1\n\n\nAPP_B='{VALUE}\n", "Line 4 of"),
        (f"APP_A=1\n{VALUE}\n", "Line 2 of"),
        (f"APP_A: {VALUE}\n", "Line 1 of"),
        (f"APP_A={VALUE}é".encode("cp1252"), "not UTF-8"),
        (f"APP_A={VALUE}".encode("utf-16-le"), "not UTF-8"),
        ("APP_A=" + "x" * 2**20, "larger than 1 MiB"),
    ],
    ids=["open quote", "no name", "YAML", "Windows-1252", "UTF-16 without a BOM", "too large"],
)
def test_a_bad_file_fails_whole(filed, content, cause):
    assert cause in filed(content).failure("A")


@pytest.mark.parametrize("name", ["gone.env", ""])
def test_a_file_that_is_not_there_is_a_failure(store, tmp_path, name):
    assert "no such file" in store.but(dotenv_file=str(tmp_path / name)).failure("A")
