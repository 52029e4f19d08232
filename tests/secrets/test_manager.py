import base64
import json
import logging
import os
import subprocess
import sys

import pytest

from pilotage.secrets.manager import Manager
from pilotage.secrets.references import StoreError
from tests.secrets.connectors.manual import example
from tests.secrets.managers import MARKER, Memory, data, filled, refusal, workload


def test_the_manuals_examples_run_with_no_django():
    report = "import sys; print(staging.resolve('DB_PASSWORD').value, 'django' in sys.modules, 'secretKey' in str(web))"
    script = "\n".join([example("SHOP_"), example("staging"), report])
    variables = os.environ | {"SHOP_DB_PASSWORD": "a", "SHOP_STAGING_DB_PASSWORD": "b"}
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
    assert done.stdout == "shop app ('DB_PASSWORD',)\nb'b' False True\n", done.stderr


def test_each_connector_is_read_in_one_batch_and_afresh():
    first, second = Memory({"A": b"1", "B": b"2"}), Memory({"C": b"3"})
    manager = Manager(default_connector="first").add_connector("first", first).add_connector("second", second)
    manager.add_provider("app").add_secret("A").add_secret("C", connector="second").add_secret("B")
    (effect,) = manager.prepare()
    assert (effect.secrets, first.reads, second.reads) == (("A", "C", "B"), [["A", "B"]], [["C"]])
    second.values["C"] = b"4"
    assert data(manager)["C"] == b"4"


def test_a_provider_is_resolved_with_no_read_and_a_value_with_one():
    store = Memory({"A": b"1"})
    manager = Manager().add_connector("memory", store).add_provider("app").add_secret("A").add_secret("B")
    assert (manager.provider_for("B").secret_name, store.reads) == ("app", [])
    assert (manager.resolve("A").value, store.reads) == (b"1", [["A"]])
    assert "has no secret `C`" in refusal(manager.resolve, "C")


def test_no_part_of_a_value_is_printed_or_logged(caplog):
    caplog.set_level(logging.DEBUG)
    manager = filled(values={"PASSWORD": MARKER})
    shown = repr([*manager.prepare(), manager.resolve("PASSWORD"), manager.spec]) + caplog.text
    assert "PASSWORD" in shown
    assert MARKER[:4].decode() not in shown
    assert base64.b64encode(MARKER)[:4].decode() not in shown


def test_a_failing_store_yields_no_effect_and_keeps_its_cause():
    manager = filled(values={"A": b"1", "B": StoreError("It is throttled.", retry_after=7)})
    with pytest.raises(StoreError, match=r"`B` cannot be read from `memory`\. It is throttled") as raised:
        manager.prepare()
    assert raised.value.retry_after == 7


def test_a_layer_leaves_the_manager_under_it_alone():
    production = filled(values={"A": b"production", "B": b"shared"})
    staging = Manager("staging", over=production).add_connector("own", Memory({"A": b"staging"})).add_secret("A")
    assert data(staging) == {"A": b"staging", "B": b"shared"}
    assert data(production) == {"A": b"production", "B": b"shared"}


def test_mistakes_are_refused_where_they_are_made():
    manager = filled(values={"A": b""})
    assert "already has a secret `A`" in refusal(manager.add_secret, "A")
    assert "already has a provider `app`" in refusal(manager.add_provider, "app")
    assert "already has a connector `memory`" in refusal(manager.add_connector, "memory")
    assert "no connector type `valt`" in refusal(manager.add_connector, "valt")
    assert "secret_name" in refusal(manager.add_provider, "b", secret_name="a..b")
    assert "pth: Extra inputs" in refusal(manager.add_secret, "B", pth=MARKER.decode())
    assert "mount_path" in refusal(manager.inject, "A", "volume")
    assert "lies under this one" in refusal(Manager, "shop", over=manager)
    assert "needs the connector `gone`" in refusal(manager.add_secret("C", connector="gone").prepare)


def test_having_nothing_to_inject_is_an_error():
    manager = filled(values={"A": MARKER})
    assert "has no injections" in refusal(manager.inject_into, [workload()])
    message = refusal(manager.inject("A", workload="web").inject_into, [workload()], "web")
    assert "`instance='web'`" in message
    assert message.endswith("one of: `inject_into(manifests)`.")


def test_an_instance_gets_only_its_own_injections():
    manager = filled(values={"A": b"", "B": b""}).inject("A", instance="blue").inject("B", instance="green")
    assert "`inject_into(manifests, 'blue')`, `inject_into(manifests, 'green')`" in refusal(manager.inject_into, [])
    manager.inject_into([blue := workload()], "blue")
    assert [each["name"] for each in blue["spec"]["template"]["spec"]["containers"][0]["env"]] == ["A"]


def test_the_spec_dumps_as_plain_data():
    spec = filled(values={"A": MARKER}).inject("A").spec
    assert json.loads(json.dumps(spec.model_dump())) == json.loads(spec.model_dump_json())
