"""A render holds no value from a store, and the values that go in later give what substitution would have."""

import base64
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotage.project.resolved import Value
from pilotage.render.result import RenderError
from pilotage.render.unsealing import RotatedError, Unsealer
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.masking import MASK
from pilotage.secrets.references import Address, Reference, SecretError
from pilotage.secrets.sealing import SEAL, Shown, readable, secrets_within
from tests.render.rendering import deployment, instance, kustomization, manifest, render_one, renderer

KEYS = Keyring.generate()
STORED = Value(name="v", text=None, origin="store", type="env", reference=Reference(address=Address(path="V")))


def unsealer_of(value, sealed):
    unsealer = Unsealer(KEYS, lambda references: dict.fromkeys(references, value))
    unsealer.load([sealed])
    return unsealer


def revealed(content, value, **options):
    sealed = render_one(content, {"v": STORED, "quote": '"', "host": "db"}, **options)
    pinned = unsealer_of(value, sealed).pin(sealed).manifest
    return unsealer_of(value, pinned).reveal(pinned)


def test_a_secret_shows_as_a_mask_and_a_type_that_nothing_provides_is_reported_only_when_used():
    values = {
        "token": Value(name="token", text="hunter2", sensitive=True),
        "stored": Value(name="stored", text=None, origin="store", type="keepass"),
        "unused": Value(name="unused", text=None, origin="store", type="bitwarden"),
    }
    files = {"app/a.yaml": manifest("ConfigMap", data={"a": "Bearer ${token}", "b": "${stored}"})}

    rendered = renderer(files).render(instance(kustomization(values)))

    assert readable(rendered.kustomizations[0].objects[0].manifest)["data"] == {"a": f"Bearer {MASK}", "b": MASK}
    (unsupported,) = rendered.unsupported
    assert "stored, which is of type keepass" in unsupported


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("${v}", "0012"),
        ("${host}://${v}$${v}", "db://0012${v}"),
        ("${quote}${v}${quote}", "0012"),
        ("${v:0:2}-${#v}", "00-4"),
        ("${missing:=${v}}", "0012"),
    ],
)
def test_a_secret_takes_every_form_of_reference_and_stays_a_string(source, expected):
    assert revealed(manifest("Widget", spec={"a": source}), b"0012")["spec"] == {"a": expected}


def test_declared_mode_leaves_other_text_alone():
    content = manifest("ConfigMap", data={"a": "${HOME} ${v} $$"})

    assert revealed(content, b"x", substitute="declared")["data"] == {"a": "${HOME} x $$"}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.binary())
def test_any_bytes_pass_through_string_data(value):
    data = revealed(manifest("Secret", stringData={"a": "<${v}>"}), value)["data"]

    assert base64.b64decode(data["a"]) == b"<" + value + b">"


@pytest.mark.parametrize(
    ("value", "cause"), [(b"\xff", "is not UTF-8 text"), ({"a": b"1"}, "holds several values. Name the key")]
)
def test_a_value_that_cannot_be_text_is_refused(value, cause):
    with pytest.raises(SecretError, match=cause):
        revealed(manifest("ConfigMap", data={"a": "${v}"}), value)


def test_a_pinned_manifest_holds_no_value_and_takes_no_other():
    sealed = render_one(manifest("ConfigMap", data={"a": "${v}"}), {"v": STORED})
    pinned = unsealer_of(b"first-value", sealed).pin(sealed).manifest

    assert "first-value" not in str(pinned)
    with pytest.raises(RotatedError, match="The secret v has changed"):
        unsealer_of(b"second-value", pinned).reveal(pinned)


@pytest.mark.parametrize(
    "content",
    [
        manifest("ConfigMap", "${v}"),
        manifest("ConfigMap", data={"${v}": "a"}),
        manifest("ConfigMap", metadata={"namespace": "${v}"}),
        deployment(containers=[{"name": "app", "env": [{"name": "${v}", "value": "a"}]}]),
    ],
)
def test_a_secret_cannot_name_anything(content):
    with pytest.raises(RenderError, match="v is secret, and names and keys are shown"):
        render_one(content, {"v": STORED})


@pytest.mark.parametrize(
    "content",
    [
        manifest("ConfigMap") | {SEAL: {"fields": {}}},
        manifest("ConfigMap", f"{MASK}#0", data={"a": "${v}"}),
    ],
)
def test_a_template_cannot_forge_a_seal_or_a_placeholder(content):
    with pytest.raises(RenderError, match="Pilotage's own"):
        render_one(content, {"v": STORED})


def test_a_manifest_encrypted_whole_says_how_to_encrypt_it(sops):
    encrypted = sops.encrypt("apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  a: b\n")

    with pytest.raises(RenderError, match="--encrypted-regex"):
        render_one(encrypted)


def test_the_secrets_inside_a_field_are_found_from_the_text_around_them():
    assert secrets_within("db://me:p@ss@host", Shown(f"db://{MASK}:{MASK}@host")) == ["me", "p@ss"]
    assert secrets_within("edited", Shown(f"db://{MASK}")) == ["edited"]


def test_a_secret_cannot_go_where_a_number_does():
    with pytest.raises(RenderError, match=r"containerPort.*v is secret, and a secret is always text"):
        render_one(
            deployment() | {"spec": {"template": {"spec": {"containers": [{"ports": [{"containerPort": "${v}"}]}]}}}},
            {"v": STORED},
        )


def test_manifests_that_were_stored_pinned_still_open():
    """The file is as a database holds it. If this fails, the code must learn to read it: leave the file as it is."""
    stored = [json.loads(line) for line in Path(__file__).with_name("stored_seals.jsonl").read_text().splitlines()]
    unsealer = Unsealer(Keyring(b"n" * 32, b"f" * 32, (b"e" * 32,)), lambda wanted: dict.fromkeys(wanted, b"value"))
    unsealer.load(stored)

    assert [unsealer.reveal(each)["data"] for each in stored] == [{"pw": "dmFsdWU="}, {"url": "db:value"}]
