import base64
import json
import re

import pytest
import yaml

from pilotage.secrets.connector import Context
from pilotage.secrets.manager import Manager
from pilotage.secrets.sops import inline_reference
from tests.secrets.connectors.manual import example
from tests.secrets.managers import refusal
from tests.support.stores.reading import AWKWARD, AWKWARD_BYTES, BINARY, VALUE, Reader
from tests.support.stores.sops import Sops

VALUES = f"""\
# A comment
db:
  password: {VALUE}  # Another
  port: 5432
hosts:
  # In a list
  - one
  - {{name: two}}
tls.crt: dotted
ratio: 1.50
small: 0.0000001
large: 1234567890123456789
enabled: true
answer: yes
day: 2026-01-02
moment: 2026-01-02T03:04:05Z
empty: ""
nothing: null
note_unencrypted: in the clear
day_unencrypted: 2026-01-02
"""


@pytest.fixture(scope="module")
def sops(tmp_path_factory):
    return Sops(tmp_path_factory.mktemp("sops"))


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Sops(tmp_path_factory.mktemp("stranger"))


@pytest.fixture(scope="module")
def values(sops):
    return sops.encrypt(VALUES)


@pytest.fixture(scope="module")
def secret(sops):
    data = {"binary": base64.b64encode(BINARY).decode()}
    plain = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": AWKWARD, "data": data}
    return yaml.safe_load(sops.encrypt(yaml.safe_dump(plain), "--encrypted-regex", "^(data|stringData)$"))


def reader(sops, content, name="a.yaml"):
    files = {name: content.encode() if isinstance(content, str) else content, "readme.md": b"Not encrypted"}
    return Reader("sops", sops.config, Context(files=files))


def inline(secret, *path, value=None):
    return inline_reference(secret["sops"], path, value or secret[path[0]][path[1]]).address


@pytest.mark.parametrize(("name", "dump"), [("a.yaml", yaml.safe_dump), ("a.json", json.dumps)])
def test_values_arrive_unchanged(sops, name, dump):
    encrypted = sops.encrypt(dump(AWKWARD), name=name)
    assert reader(sops, encrypted, name).read(name) == AWKWARD_BYTES


@pytest.mark.parametrize("name", ["a.env", ".env"])
def test_a_dotenv_file_is_read_in_sops_own_dialect(sops, name):
    encrypted = sops.encrypt('# Why\nA="$B" é\nB=one\\ntwo=\nEMPTY=\n', name=name)
    assert reader(sops, encrypted, name).read(name) == {"A": '"$B" é'.encode(), "B": b"one\ntwo=", "EMPTY": b""}


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\n  \n"])
def test_an_encrypted_dotenv_file_that_was_saved_again(sops, ending):
    saved = sops.encrypt("A=one\n", name="a.env").replace("\n", ending).encode("utf-8-sig")
    assert reader(sops, saved, "a.env").read("a.env") == {"A": b"one"}


@pytest.mark.parametrize(
    ("name", "plain", "cause"),
    [
        ("a.env", f"A={VALUE}\r\n", "CRLF line endings"),
        ("a.env", f"\ufeffA={VALUE}\n", "starts with a BOM"),
        ("a.env", f"A=1\nA={VALUE}\n", "Line 2 repeats a name"),
        ("a.yaml", "base: &base {a: 1}\nA: {<<: *base}\n", "`<<` is not supported"),
    ],
)
def test_what_sops_encrypts_otherwise_than_was_meant_is_named(sops, name, plain, cause):
    assert cause in reader(sops, sops.encrypt(plain, name=name), name).failure(f"{name}#A")


def test_any_other_file_is_one_value(sops):
    assert reader(sops, sops.encrypt(BINARY, name="a.p12"), "a.p12").read("a.p12#data") == BINARY


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("db.password", VALUE),
        ("db", f'{{"password":"{VALUE}","port":5432}}'),
        ("hosts.0", "one"),
        ("hosts.1.name", "two"),
        ("tls.crt", "dotted"),
        ("ratio", "1.5"),
        ("small", "0.0000001"),
        ("enabled", "true"),
        ("answer", "yes"),
        ("moment", "2026-01-02T03:04:05Z"),
        ("empty", ""),
        ("note_unencrypted", "in the clear"),
    ],
)
def test_keys_and_types(sops, values, key, value):
    assert reader(sops, values).read(f"a.yaml#{key}") == value.encode()


def test_a_key_may_be_missing_but_a_file_may_not(sops, values):
    store = reader(sops, values)
    for key in ("nothing", "db.user", "sops"):
        assert f"no value for `{key}`" in store.missing(f"a.yaml#{key}")
    assert "no file `b.yaml`" in store.failure("b.yaml#db")
    assert "for a cluster" in Reader("sops", sops.config).failure("a.yaml#db")


def test_several_documents(sops):
    assert reader(sops, sops.encrypt("a: one\n---\na: two\n")).read("a.yaml#1.a") == b"two"
    assert reader(sops, sops.encrypt("---\na: one\n---\n")).read("a.yaml#a") == b"one"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(sops, values, encoding):
    assert reader(sops, values.replace("\n", "\r\n").encode(encoding)).read("a.yaml#db.password") == VALUE.encode()


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        ("in the clear", "changed", "MAC does not match"),
        (r"(?m)^enabled: .*\n", "", "MAC does not match"),
        (r"password: .*", "password: planted", "MAC does not match"),
        ('lastmodified: "2', 'lastmodified: "1', "does not fit its `lastmodified`"),
        ("password:", "moved:", "moved to another key"),
        (r"(password: ENC\[AES256_GCM,data:)", r"\1AAAA", "does not decrypt"),
        (r"(?s)\nsops:.*", "", "no `sops` section"),
        ("(?m)^hosts:", "<<<<<<< HEAD\nhosts:", "At "),
        ("(?m)^    age:", "    pgp:", "no age recipient"),
    ],
)
def test_a_changed_file_gives_no_value(sops, values, pattern, replacement, cause):
    assert cause in reader(sops, re.sub(pattern, replacement, values)).failure("a.yaml#ratio")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", f"password: {VALUE}\n", "no `sops` section"),
        ("a.yaml", f"password: '{VALUE}\n", "At "),
        ("a.yaml", f"password: !!int {VALUE}\n", "SOPS cannot read"),
        ("a.yaml", f"password: *{VALUE}\n", "SOPS cannot read"),
        ("a.yaml", "", "not a file that sops wrote"),
        ("a.json", f'{{"password": "{VALUE}', "not a file that sops wrote"),
        ("a.env", f"PASSWORD={VALUE}\n", "no `sops` section"),
        ("a.env", f"{VALUE}\n", "is not NAME=value"),
        ("a.ini", "[a]\n", "INI files are not supported"),
        ("a.yaml", b"\xe9", "not UTF-8"),
        pytest.param("a.yaml", "#" * (4 * 2**20 + 1), "larger than 4 MiB", id="too large"),
    ],
)
def test_a_file_that_sops_did_not_write(sops, name, content, cause):
    assert cause in reader(sops, content, name).failure(f"{name}#password")


def test_what_is_not_supported_is_named(sops, stranger):
    partly = sops.encrypt("a: b\n", "--mac-only-encrypted")
    assert "`mac_only_encrypted` is not supported" in reader(sops, partly).failure("a.yaml")

    groups = [{"age": [each.recipient]} for each in (sops, stranger)]
    (sops.folder / "rules.yaml").write_text(json.dumps({"creation_rules": [{"key_groups": groups}]}))
    split = sops.encrypt("a: b\n", "--config", "rules.yaml")
    assert "`key_groups` are not supported" in reader(sops, split).failure("a.yaml")


def test_any_of_several_keys_opens_a_file(sops, stranger, values):
    store = reader(stranger, values)
    assert "not encrypted for the connector's age key" in store.failure("a.yaml#db")

    both = store.but(age_key=f"\ufeff# created: today\r\n{stranger.age_key}\r\n\r\n{sops.age_key}\r\n")
    assert both.read("a.yaml#db.port") == b"5432"
    assert both.check() == f"The key opens what is encrypted for {stranger.recipient}, {sops.recipient}."

    shared = sops.encrypt("a: b\n", "--age", f"{sops.recipient},{stranger.recipient}")
    assert reader(stranger, shared).read("a.yaml#a") == b"b"


def test_listing_gives_names_and_decrypts_nothing(stranger, values):
    store = reader(stranger, values, "secrets/a.yaml")
    assert store.names() == ["secrets/"]
    assert store.names("secrets/") == ["secrets/a.yaml"]
    assert {name.partition("#")[2] for name in store.names("secrets/a.yaml")} == {*yaml.safe_load(VALUES)} - {"nothing"}


def test_a_manifests_values_arrive_unchanged(sops, secret):
    store = Reader("sops", sops.config)
    assert store.read_all(inline(secret, "stringData", name) for name in AWKWARD) == list(AWKWARD_BYTES.values())
    assert base64.b64decode(store.read(inline(secret, "data", "binary"))) == BINARY


def test_a_manifests_value_opens_only_in_its_place_and_with_its_key(sops, stranger, secret):
    store, value = Reader("sops", sops.config), secret["stringData"]["NUMBER"]

    assert "moved to another key" in store.failure(inline(secret, "metadata", "annotations", value=value))
    assert "does not decrypt" in store.failure(inline(secret, "stringData", "NUMBER", value=value[:-20]))
    assert "not encrypted for" in Reader("sops", stranger.config).failure(inline(secret, "stringData", "NUMBER"))
    assert store.read(inline(secret, "stringData", "NUMBER", value=value.replace("type:str", "type:int"))) == b"007"


def test_from_python_it_is_given_its_files(sops, values, tmp_path, monkeypatch):
    assert "Context(files=" in refusal(Manager().add_connector, "sops", **sops.config)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prod.enc.yaml").write_text(values)
    (tmp_path / "age.key").write_text(sops.age_key)
    exec(example("age_key"), names := {})
    assert base64.b64decode(names["effects"][0].manifest["data"]["DB_PASSWORD"]) == VALUE.encode()
