import pytest

from pilotage.project.resolved import InvalidValueError, Value
from pilotage.project.variables import Variable, template_variables
from pilotage.secrets.masking import MASK
from tests.project.builders import app, cluster, load, resolve, template


def test_each_level_beats_the_ones_below():
    versions = ", ".join(f"{{name: {name}, default: version, registry: {{image: a}}}}" for name in "abcde")
    declared = ", ".join(f"{{name: {name}, default: default}}" for name in "abcd")
    values = app(
        template("web", f"substitutions: [{declared}, {{name: e}}]", spec=f"versions: [{versions}]"),
        cluster("""
            values: {a: cluster, b: cluster, c: cluster}
            templates: [{name: web, values: {a: instance, b: instance}}]
        """),
        overrides={"web": {"a": "override", "undeclared": "x"}, "other": {"b": "x"}},
    ).values
    origins = ["override", "instance", "cluster", "default", "version"]
    assert [(values[name].text, values[name].origin) for name in "abcde"] == [(each, each) for each in origins]
    assert values["a"].project_text == "instance"
    assert list(values) == [*"abcde", "namespace"]


def test_a_kustomization_gets_only_what_it_declares():
    (web,) = resolve(template("web", "substitutions: [{name: a, default: ''}]", "")).instances
    assert [list(each.values) for each in web.kustomizations] == [["a", "namespace"], ["namespace"]]
    assert {name: value.text for name, value in web.variables.items()} == {"a": "", "namespace": "default"}


@pytest.mark.parametrize(
    ("fields", "values", "namespace"),
    [
        ("", "", "default"),
        ("substitutions: [{name: namespace, default: declared}]", "", "declared"),
        ("namespace: {default: own}, substitutions: [{name: namespace, default: declared}]", "", "own"),
        ("namespace: {default: own}", "namespace: given", "given"),
    ],
)
def test_the_namespace(fields, values, namespace):
    resolved = app(template("web", fields), cluster(f"templates: [{{name: web, values: {{{values}}}}}]"))
    assert resolved.namespace == resolved.values["namespace"].text == namespace


def test_a_stores_default_is_not_used_before_the_store_is_asked():
    value = app(template("web", "substitutions: [{name: v, type: doppler, secret: V, default: a}]")).values["v"]
    assert (value.text, value.origin, value.shown) == (None, "store", MASK)


def test_what_is_sensitive_in_one_kustomization_is_masked_in_all():
    parts = template("web", "substitutions: [{name: v}]", "substitutions: [{name: v, sensitive: true}]")
    resolved = resolve(parts, cluster("templates: [{name: web, values: {v: hunter2}}]"))
    assert [each.values["v"].shown for each in resolved.instances[0].kustomizations] == [MASK, MASK]
    assert "hunter2" not in repr(resolved)


@pytest.mark.parametrize(
    ("fields", "good", "bad"),
    [
        ({"type": "namespace"}, "a-1", "hunter2\n"),
        ({"as_type": "number"}, "1.5", "hunter2"),
        ({"as_type": "boolean"}, "true", "hunter2"),
        ({"as_type": "yaml"}, "[a, b]", "[hunter2"),
        ({}, "", "hunter2\0"),
    ],
)
def test_a_would_be_value_is_checked(fields, good, bad):
    value = Value(name="v", text=None, **fields)
    value.check(good)
    with pytest.raises(InvalidValueError, match="The value of 'v' must be") as raised:
        value.check(bad)
    assert "hunter2" not in str(raised.value)


def test_a_form_gets_every_variable():
    parts = template(
        "db",
        "namespace: {default: db}, substitutions: [{name: size, as: number}, {name: pw, default: a, sensitive: true}]",
        "enabled: false, substitutions: [{name: backup}]",
        spec="versions: [{name: tag, default: 16.10, registry: {image: postgres}}]",
    )
    assert template_variables(load(parts).templates["db"]) == [
        Variable("tag", "16.10", "version", None, required=False, sensitive=False),
        Variable("size", None, "generic", "number", required=True, sensitive=False),
        Variable("pw", None, "generic", None, required=False, sensitive=True),
        Variable("namespace", "db", "namespace", None, required=False, sensitive=False),
        Variable("backup", None, "generic", None, required=False, sensitive=False),
    ]
