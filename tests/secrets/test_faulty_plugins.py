"""What another package gets wrong fails only what uses it, and shows no value."""

import traceback

import pytest

from pilotage.secrets.extensions import Registry
from pilotage.secrets.provider import Output, Provider
from pilotage.secrets.references import SecretError
from tests.secrets.managers import MARKER, data, filled, refusal


class Minting(Provider):
    secret_type = "kubernetes.io/service-account-token"


class Crashing(Provider):
    def build(self, inputs):
        raise ValueError(inputs)


class Careless(Provider):
    def build(self, inputs):
        return Output({f"{inputs['A'].decode()}!": b""})


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch):
    (info := tmp_path / "faulty-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    entries = [f"{name.lower()} = {__name__}:{name}" for name in ("Minting", "Crashing", "Careless")]
    entries += [f"opaque = {__name__}:Crashing", "gone = no_such_module:A", "alien = builtins:dict"]
    (info / "entry_points.txt").write_text("\n".join(["[pilotage.providers]", *entries]))
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry("provider type", Provider, "pilotage.secrets.providers", "pilotage.providers")
    monkeypatch.setattr("pilotage.secrets.provider.PROVIDERS", registry)


@pytest.mark.parametrize(
    ("type", "cause"),
    [
        ("minting", "would grant access"),
        ("careless", "A key made from `A` is not valid"),
        ("gone", "cannot be loaded (ModuleNotFoundError)"),
        ("alien", "not a subclass of Provider"),
    ],
)
def test_it_is_refused(type, cause):
    assert cause in refusal(lambda: filled(type, {"A": MARKER}).prepare())


def test_a_crash_is_told_by_its_kind_alone():
    with pytest.raises(SecretError, match="filled by `A`: Its code failed with ValueError") as raised:
        filled("crashing", {"A": MARKER}).prepare()
    assert MARKER.decode() not in "".join(traceback.format_exception(raised.value))


def test_it_cannot_replace_a_built_in_one():
    assert data(filled("opaque", {"A": b"1"})) == {"A": b"1"}
