import base64

import pytest

from pilotage.objects import dig
from pilotage.project.resolved import Value
from pilotage.render.kinds import settle
from pilotage.render.result import Guess, RenderError
from pilotage.render.sealer import Sealer
from pilotage.render.substitution import EXEMPTION, Substitution
from tests.render.rendering import crd, deployment, kustomization, manifest, render, render_one


def widget(**spec):
    return manifest("Widget", api_version="example.com/v1", spec=spec)


def substitute(obj, **values):
    return Substitution(kustomization(values)).apply(obj, Sealer(obj))


def same(actual, expected):
    return (type(actual), actual) == (type(expected), expected)


@pytest.mark.parametrize(
    ("source", "value", "result"),
    [
        ("${v}", "3", 3),
        ("${v}", "1.5", 1.5),
        ("${v}", "on", True),
        ("${v}", "", None),
        ("${v}", "2024-01-01", "2024-01-01"),
        ("${v}", '"8080"', "8080"),
        ("${v}", '"a" and "b"', '"a" and "b"'),
        ("${v}0", "1", 10),
        ("${quote}${v}${quote}", "010", "010"),
        ("${quote}${v}${quote}", 'a"b\\', 'a"b\\'),
        ('${v:="true"}', "", "true"),
        ("${v:=1}", "", 1),
        ('"${v}"', "1", '"1"'),
        ("${v}\n", "1", "1\n"),
        ("${v}", "[1, 2]", "[1, 2]"),
        ("${v}", "a # b", "a # b"),
        ("${v}", "a\nadded: key\n---\nkind: Pod", "a\nadded: key\n---\nkind: Pod"),
    ],
)
def test_with_no_schema_a_result_is_typed_as_flux_would_but_stays_a_scalar(source, value, result):
    obj = substitute(widget(field=source), v=value, quote='"')
    assert obj.manifest == widget(field=result)
    assert same(obj.manifest["spec"]["field"], result)


@pytest.mark.parametrize("value", ["1.10", "007", "true", "null", ""])
def test_string_fields_stay_strings(value):
    container = {"name": "a", "args": ["${v}"], "env": [{"name": "A", "value": "${v}"}]}
    result = substitute(deployment(containers=[container], nodeSelector={"a": "${v}"}), v=value)
    expected = {"name": "a", "args": [value], "env": [{"name": "A", "value": value}]}
    assert result.manifest == deployment(containers=[expected], nodeSelector={"a": value})
    assert substitute(manifest("ConfigMap", data={"a": "${v}"}), v=value).manifest["data"] == {"a": value}


def test_labels_and_env_values_are_strings_in_any_kind():
    def custom(text):
        return widget(pod={"labels": {"a": text}, "env": [{"value": text}]}) | {"metadata": {"name": text}}

    result = substitute(custom("${v}"), v="1")
    assert (result.manifest, result.guesses) == (custom("1"), ())


@pytest.mark.parametrize(("value", "result"), [("8080", 8080), ("http", "http"), ("25%", "25%"), ("no", "no")])
def test_an_int_or_string_is_an_int_when_it_can_be(value, result):
    service = substitute(manifest("Service", spec={"ports": [{"targetPort": "${v}"}]}), v=value).manifest
    assert same(dig(service, "spec", "ports", 0, "targetPort"), result)


def test_a_quantity_keeps_its_text():
    pod = substitute(manifest("Pod", spec={"overhead": {"cpu": "${v}"}}), v="0.50").manifest
    assert pod["spec"]["overhead"] == {"cpu": "0.50"}


def test_the_quotes_that_kustomize_drops_do_not_matter():
    source = 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {replicas: "${n}"}'
    assert same(render_one(source, {"n": "3"})["spec"]["replicas"], 3)
    assert render_one(source, {"n": ""})["spec"] == {}
    with pytest.raises(RenderError, match=r"web/app: Deployment a, spec.replicas: .* whole number.* value of n"):
        render_one(source, {"n": "many"})


@pytest.mark.parametrize(
    ("as_type", "text", "result"),
    [
        ("string", "1.10", "1.10"),
        ("string", '"a"', '"a"'),
        ("number", "2", 2),
        ("boolean", "true", True),
        ("yaml", "a: [1, b]", {"a": [1, "b"]}),
    ],
)
def test_a_declaration_settles_the_type_except_in_a_string_field(as_type, text, result):
    value = Value(name="v", text=text, as_type=as_type)
    obj = substitute(widget(field="${v}", within="(${v})", labels={"a": "${v}"}), v=value)
    assert obj.manifest["spec"] == {"field": result, "within": f"({text})", "labels": {"a": text}}
    assert obj.guesses == ()


def test_a_list_field_asks_for_as_yaml():
    with pytest.raises(RenderError, match=r"tolerations: this must be a list. Declare v with `as: yaml`"):
        substitute(deployment(tolerations="${v}"), v="[]")


def test_a_guess_is_settled_by_a_schema():
    obj = substitute(widget(tags=["${v}"], size="${v}", cpu="${v}"), v="1.10")
    assert obj.guesses[0] == Guess(("spec", "tags", 0), "1.10")
    fields = {"tags": {"items": {"type": "string"}}, "size": {"type": "number"}}
    schema = {
        "properties": {"spec": {"properties": fields, "additionalProperties": {"x-kubernetes-int-or-string": True}}}
    }
    assert settle(obj, schema)["spec"] == {"tags": ["1.10"], "size": 1.1, "cpu": "1.10"}
    assert obj.manifest["spec"]["tags"] == [1.1]


def test_a_rendered_crd_types_its_objects():
    files = {"app/a.yaml": (crd("Widget", version={"type": "string"}), widget(version="${v}", size="${v}"))}
    assert render(files, {"v": "2"})[1]["spec"] == {"version": "2", "size": 2}


def test_keys_are_substituted_and_may_not_collide():
    assert substitute(widget(**{"${v}": "${v}"}), v="1").manifest["spec"] == {"1": 1}
    with pytest.raises(RenderError, match="become the same"):
        substitute(widget(**{"${v}": 1, "b": 2}), v="b")


def test_a_kind_may_be_a_variable():
    result = substitute(manifest("${kind}", data={"a": "${v}"}), kind="ConfigMap", v="1")
    assert result.manifest == manifest("ConfigMap", data={"a": "1"})


SCRIPT = manifest("ConfigMap", "scripts", data={"run": "echo $$ ${HOME}\necho ${namespace}\n"})


def test_an_unset_variable_names_the_object_and_the_ways_out():
    with pytest.raises(RenderError) as caught:
        render_one(SCRIPT)
    for words in ("ConfigMap scripts, data.run", "HOME", "${HOME:=", "$${", "substitute: declared", EXEMPTION):
        assert words in str(caught.value)


def test_the_other_modes_leave_a_script_alone():
    assert render_one(SCRIPT, substitute="declared")["data"]["run"] == "echo $$ ${HOME}\necho shop\n"
    assert render_one(SCRIPT, substitute="none")["data"] == SCRIPT["data"]


@pytest.mark.parametrize("field", ["labels", "annotations"])
def test_an_object_may_be_exempt(field):
    exempt = manifest("ConfigMap", metadata={field: {EXEMPTION: "disabled"}}, data=SCRIPT["data"])
    assert render_one(exempt)["data"] == SCRIPT["data"]


def test_values_go_into_a_secret_as_text():
    secret = manifest("Secret", data={"encoded": "${b64}"}, stringData={"plain": "${pin}"})
    data = render_one(secret, {"b64": "1234", "pin": "0012"})["data"]
    assert data == {"encoded": "1234", "plain": base64.b64encode(b"0012").decode()}
