import pytest

from pilotage.render.result import RenderError
from tests.render.rendering import deployment, manifest, render, render_one

CLEAN = (
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  city: Zürich\n  also: Zürich\n  text: |\n    a\n"
)
LISTING = "resources:\n  - a.yaml\n"
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "empty documents": lambda text: f"# note\n---\n---\n{text}---\n# end\n",
    "directive": lambda text: f"%YAML 1.1\n---\n{text}...\n",
    "anchors": lambda text: text.replace("city: ", "city: &city ").replace("also: Zürich", "also: *city"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_read_the_same_however_they_were_saved(save):
    [result] = render({"app/kustomization.yaml": save(LISTING), "app/a.yaml": save(CLEAN)})
    assert result["data"] == {"city": "Zürich", "also": "Zürich", "text": "a\n"}


def test_scalars_that_kustomize_would_change_or_refuse_are_kept():
    result = render_one(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, annotations: {version: 1.10}}\n"
        "data: {day: 2024-01-01, at: 12:30, op: =, 9000: tcp, on: off, empty: }\nimmutable: yes"
    )
    assert result["data"] == {"day": "2024-01-01", "at": "12:30", "op": "=", "9000": "tcp", "on": "off", "empty": ""}
    assert result["metadata"]["annotations"] == {"version": "1.10"}
    assert result["immutable"] is True


def test_lists_are_flattened_but_a_kind_that_ends_in_list_is_not():
    typed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]}
    nested = {"apiVersion": "v1", "kind": "List", "items": [typed, manifest("Service", "b")]}
    objects = render({"app/a.yaml": (nested, manifest("AllowList", "c", "example.com/v1", spec={}))})
    assert [(obj["kind"], obj["metadata"]["name"]) for obj in objects] == [
        ("ConfigMap", "a"),
        ("Service", "b"),
        ("AllowList", "c"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# note\nkind: Job\napiVersion: batch/v1\nmetadata: {generateName: a-}", "app/a.yaml:2: .* `generateName`"),
        ("kind: Job\napiVersion: batch/v1", "app/a.yaml:1: this Job has no `metadata.name`"),
        ("replicaCount: 2", "app/a.yaml:1: this is not a Kubernetes object"),
        ("a: 1\n b: 2", "app/a.yaml:2: this is not valid YAML"),
        (manifest("Pod", metadata={"labels": {"v": 1}}), r"Pod a, metadata.labels.v: this must be text"),
        (manifest("Pod", metadata={"labels": ["v"]}), "metadata.labels.* must be a map"),
        (
            manifest("Pod", metadata={"annotations": {"v": {"a": "b"}}}),
            "app/a.yaml:1: `metadata.annotations.v` must be text",
        ),
        (manifest("Pod", metadata={"namespace": "A/b"}), "metadata.namespace: this must be"),
        (manifest("secret"), "Write Secret"),
        (manifest("Pod", "../x"), "metadata.name: this must be"),
        (manifest("Pod", "${empty:=}"), "metadata.name: this must be"),
    ],
)
def test_a_bad_object_is_refused_with_its_place(content, message):
    with pytest.raises(RenderError, match=message):
        render_one(content)


def test_string_data_becomes_data():
    secret = render_one(manifest("Secret", data={"a": "eA==", "b": "eA=="}, stringData={"b": "é"}))
    assert secret["data"] == {"a": "eA==", "b": "w6k="}
    assert "stringData" not in secret


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"stringData": {"password": "hunter2", "port": 5432}}, "stringData.port: this must be text"),
        ({"data": {"password": "hunter2"}}, "data.password: this is not base64"),
        ({"stringData": "password=hunter2"}, "stringData: this must be a map"),
        ({"stringData": {"password:hunter2": None}}, "stringData: a key may hold only"),
    ],
)
def test_a_bad_secret_is_refused_without_its_values(fields, message):
    with pytest.raises(RenderError, match=message) as caught:
        render_one(manifest("Secret", **fields))
    assert "hunter2" not in str(caught.value)
    assert "5432" not in str(caught.value)


def test_a_null_is_dropped_only_where_it_means_nothing():
    assert render_one(deployment(affinity=None))["spec"] == deployment()["spec"]
    spec = {"values": {"probe": None}, "template": {"metadata": {"creationTimestamp": None}}}
    release = render_one(manifest("Release", api_version="example.com/v1", metadata={"labels": None}, spec=spec))
    assert release["spec"] == {"values": {"probe": None}, "template": {"metadata": {}}}
    assert release["metadata"] == {"name": "a", "namespace": "shop"}
