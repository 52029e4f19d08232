import time

import pytest

from pilotage.secrets.injection import Injection
from pilotage.secrets.mapping import ManagerSpec
from pilotage.secrets.recipe import SecretRecipe
from pilotage.secrets.wiring import check_spec, wire
from tests.secrets.managers import Memory, refusal

APP, OTHER = ({"name": name, "secret_name": name} for name in ("app", "other"))
ONE, TWO = {"a": Memory({})}, {"a": Memory({}), "b": Memory({})}


def layer(name="project", **fields):
    return ManagerSpec(name=name, **{"providers": [APP], "secrets": [{"name": "A", "key": "k"}]} | fields)


def places(wiring):
    return {name: f"{each} > {recipe.name}" for recipe in wiring.recipes for name, each in recipe.references.items()}


def test_lone_ones_are_the_defaults_and_the_connector_completes_the_address():
    assert places(wire([layer(secrets=[{"name": "A"}])], ONE)) == {"A": "a:A > app"}
    assert ONE["a"].reads == []


def test_a_default_is_demanded_only_when_something_needs_it():
    named = [{"name": "A", "connector": "b", "provider": "other"}]
    assert places(wire([layer(providers=[APP, OTHER], secrets=named)], TWO)) == {"A": "b:A > other"}
    assert "names no connector. Name one of a, b" in refusal(wire, [layer()], TWO)
    assert "names no provider. Name one of app, other" in refusal(wire, [layer(providers=[APP, OTHER])], ONE)


def test_a_connector_that_is_absent_is_left_for_the_reader_to_refuse():
    assert places(wire([layer(default_connector="gone")], {})) == {"A": "gone:k > app"}


def test_a_higher_layer_gives_a_name_its_own_value_with_no_clash():
    project = layer(default_connector="a", secrets=[{"name": "A", "fills": "pass"}, {"name": "B"}])
    staging = layer("staging", default_connector="b", providers=[OTHER], secrets=[{"name": "A"}, {"name": "C"}])
    cluster = layer("cluster", providers=[], secrets=[{"name": "D", "provider": "app"}])
    wiring = wire([project, staging, cluster], TWO)
    assert places(wiring) == {"A": "b:A > app", "B": "a:B > app", "C": "b:C > other", "D": "b:D > app"}
    assert wiring.recipes[0].known_keys == ["B", "D", "pass"]


def test_a_project_may_leave_its_connector_and_provider_to_each_environment():
    staging = layer("staging", default_connector="b", secrets=[])
    assert places(wire([layer(providers=[]), staging], TWO)) == {"A": "b:k > app"}


def test_a_replaced_provider_takes_its_secrets_and_injections_along():
    moved = layer("staging", providers=[APP | {"namespace": "staging"}], secrets=[], injections=[{"provider": "app"}])
    wiring = wire([layer(injections=[{"secret": "A"}]), moved], ONE)
    assert [each.namespace for each in (*wiring.recipes, *wiring.injections)] == ["staging"] * 3


@pytest.mark.parametrize(
    ("type", "secret", "keys", "open_ended"),
    [
        ("opaque", {"key": "k"}, ["A"], False),
        ("opaque", {"fills": "b"}, ["b"], False),
        ("opaque", {"path": "p"}, ["A"], True),
        ("opaque", {"key": "*"}, ["A"], True),
        ("basic-auth", {}, ["password", "username"], False),
        ("docker", {}, [".dockerconfigjson"], False),
        ("tls", {}, ["tls.crt", "tls.key"], True),
    ],
)
def test_keys_are_previewed(type, secret, keys, open_ended):
    (recipe,) = wire([layer(providers=[APP | {"type": type}], secrets=[{"name": "A"} | secret])], ONE).recipes
    assert (recipe.known_keys, recipe.open_ended) == (keys, open_ended)


def test_an_injection_knows_the_secrets_that_it_delivers():
    volume = {"strategy": "volume", "options": {"mount_path": "/a"}}
    injections = [{"secret": "A"}, {"options": {"key": "B"}}, volume | {"secret": "B"}, volume]
    injections.append({"secret": "A", "strategy": "envFrom"})
    wiring = wire([layer(secrets=[{"name": "A"}, {"name": "B"}], injections=injections)], ONE)
    assert [each.secrets for each in wiring.injections] == [("A",), ("B",), ("B",), ("A", "B"), ("A", "B")]


@pytest.mark.parametrize(
    ("injection", "cause"),
    [
        ({"secret": "B"}, "a secret that does not exist"),
        ({"provider": "gone"}, "`gone`, which does not exist"),
        ({"provider": "other"}, "No secret fills that provider"),
        ({"secret": "A", "provider": "other"}, "that secret fills `app`"),
        ({"secret": "A", "options": {"key": "b"}}, "has no key `b`"),
        ({"secret": "A", "options": {"prefix": "b"}}, "prefix: Extra inputs"),
        ({"secret": "A", "strategy": "imagePullSecret"}, "cannot pull images"),
    ],
)
def test_an_injection_that_cannot_work(injection, cause):
    assert cause in refusal(wire, [layer(providers=[APP, OTHER], default_provider="app", injections=[injection])], ONE)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"providers": [APP, APP]}, "2 providers called `app`"),
        ({"secrets": [{"name": "A"}] * 2}, "2 secrets called `A`"),
        ({"providers": [APP | {"type": "tsl"}]}, "no provider type `tsl`"),
        ({"providers": [APP | {"type": "custom"}]}, "secret_type: Field required"),
        ({"injections": [{"strategy": "file"}]}, "no strategy `file`"),
        ({"injections": [{"strategy": "volume", "options": {"mount_path": "etc"}}]}, "mount_path"),
        ({"injections": [{"strategy": "plugin", "options": {"strategy": "env", "action": "a"}}]}, "has no action `a`"),
    ],
)
def test_one_layer_is_checked_alone(fields, cause):
    assert cause in refusal(check_spec, layer(**fields))


def test_recipes_and_injections_survive_json():
    wiring = wire([layer(injections=[{"secret": "A", "options": {"name": "B"}}])], ONE)
    for model, (each,) in ((SecretRecipe, wiring.recipes), (Injection, wiring.injections)):
        assert model.model_validate_json(each.model_dump_json()) == each


def test_ten_times_the_secrets_take_about_ten_times_as_long():
    def seconds(count):
        names = [f"S{index}" for index in range(count)]
        spec = layer(secrets=[{"name": name} for name in names], injections=[{"secret": name} for name in names])
        start = time.process_time()
        wire([spec], ONE)
        return time.process_time() - start

    assert min(seconds(2000) for _ in range(2)) < 35 * min(seconds(200) for _ in range(3))
