import pytest

from pilotage.objects import pod_spec
from pilotage.project.schema.overlays import CommonMetadata, Image, Patch, PatchTarget
from pilotage.render.result import RenderError
from tests.render.rendering import deployment, manifest, render


def names(objects):
    return sorted(obj["metadata"]["name"] for obj in objects)


def test_a_folder_with_no_kustomization_means_its_yaml_files():
    files = {
        "app/a.yaml": manifest("ConfigMap", "a"),
        "app/deep/er/b.yml": manifest("ConfigMap", "b"),
        "app/sub/kustomization.yml": {"resources": ["c.yaml"], "namePrefix": "sub-"},
        "app/sub/c.yaml": manifest("ConfigMap", "c"),
        "app/sub/unlisted.yaml": manifest("ConfigMap", "unlisted"),
        "app/optional/kustomization.yaml": {"kind": "Component", "namePrefix": "never-"},
        "app/template.yaml": {"apiVersion": "kustodian.io/v1", "kind": "Template"},
        "app/empty.yaml": "",
        "app/values.enc.yaml": "token: ENC[AES256_GCM,data:eA==]\nsops:\n    mac: ENC[AES256_GCM,data:eQ==]\n",
        "app/README.md": "Not: [YAML",
        "app/._a.yaml": b"\0\5",
    }
    assert names(render(files)) == ["a", "b", "sub-c"]


@pytest.mark.parametrize("files", [{"app/README.md": ""}, {"app/kustomization.yaml": "resources:\n"}])
def test_a_folder_may_give_nothing(files):
    assert render(files) == []


def builtin(kind, **fields):
    return manifest(kind, kind.lower(), "builtin", **fields)


def test_every_field_that_names_a_file_is_followed_even_out_of_the_folder():
    def adding(key):
        return manifest("ConfigMap", data={key: "yes"})

    target = {"kind": "ConfigMap", "name": "a", "version": "v1"}
    copy = {
        "source": {**target, "fieldPath": "data.base"},
        "targets": [{"select": target, "fieldPaths": ["data.copy"]}],
    }
    files = {
        "app/kustomization.yaml": {
            "bases": ["../base"],
            "Resources": ["../shared/b.yaml"],
            "components": ["../component"],
            "patches": [{"path": "../shared/patch.yaml"}],
            "patchesStrategicMerge": ["merge.yaml"],
            "patchesJson6902": [{"target": target, "path": "ops.json"}],
            "replacements": [{"path": "replacement.yaml"}],
            "configurations": ["fields.yaml"],
            "generatorOptions": {"disableNameSuffixHash": True},
            "configMapGenerator": [{"name": "made", "files": ["../shared/b.yaml", "k=raw.txt"], "envs": ["a.env"]}],
            "transformers": ["../transformers"],
        },
        "base/kustomization.yaml": {"resources": ["a.yaml"]},
        "base/a.yaml": manifest("ConfigMap", data={"base": "yes", "copy": "no"}),
        "component/kustomization.yaml": {"kind": "Component", "patches": [{"path": "p.yaml"}]},
        "component/p.yaml": adding("component"),
        "shared/b.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}} # kept",
        "shared/patch.yaml": adding("patch"),
        "transformers/kustomization.yaml": {"resources": ["t.yaml"]},
        "transformers/t.yaml": builtin("PatchTransformer", path="transformer.yaml"),
        "app/transformer.yaml": adding("transformer"),
        "app/merge.yaml": adding("merge"),
        "app/ops.json": '[{"op": "add", "path": "/data/json", "value": "yes"}]',
        "app/replacement.yaml": copy,
        "app/fields.yaml": {"namePrefix": []},
        "app/raw.txt": "a\r\n",
        "app/a.env": "\ufeffA=1\r\n",
    }
    a, b, made = render(files)
    assert a["data"] == dict.fromkeys(["base", "copy", "component", "patch", "merge", "json", "transformer"], "yes")
    assert b["metadata"]["name"] == "b"
    assert made["data"] == {"b.yaml": files["shared/b.yaml"], "k": "a\r\n", "A": "1"}


def test_additions_join_the_folders_own_kustomization():
    own = {"resources": ["a.yaml"], "namePrefix": "x-", "images": [{"name": "nginx", "newName": "old"}]}
    files = {
        "app/kustomization.yaml": own,
        "app/a.yaml": deployment(hostNetwork=True),
        "extra/kustomization.yaml": {"kind": "Component", "resources": ["b.yaml"]},
        "extra/b.yaml": manifest("ConfigMap", "b"),
    }
    remove = (
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {hostNetwork: null}}}}"
    )
    scale = Patch(patch="- {op: add, path: /spec/replicas, value: 2}", target=PatchTarget(kind="Deployment"))
    objects = render(
        files,
        {"tag": "1.10"},
        components=("extra",),
        patches=(Patch(patch=remove), scale),
        images=(Image(name="nginx", new_tag="${tag}"),),
        common_metadata=CommonMetadata(labels={"release": "${tag}"}),
    )
    assert names(objects) == ["x-a", "x-b"]
    assert [obj["metadata"]["labels"] for obj in objects] == [{"release": "1.10"}] * 2
    assert objects[1]["spec"]["replicas"] == 2
    assert objects[1]["spec"]["template"] == {
        "spec": pod_spec(deployment(containers=[{"name": "app", "image": "nginx:1.10"}]))
    }


def test_kustomizes_errors_name_files_of_the_project():
    files = {
        "app/kustomization.yaml": {"resources": ["../base"]},
        "base/kustomization.yaml": {"resources": ["../shared/twice.yaml"]},
        "shared/twice.yaml": (manifest("ConfigMap"), manifest("ConfigMap")),
    }
    with pytest.raises(RenderError) as caught:
        render(files)
    assert caught.value.file == "shared/twice.yaml"
    assert str(caught.value) == (
        "Cannot render web/app: shared/twice.yaml: kustomize failed: may not add resource with an already registered "
        "id: ConfigMap.v1.[noGrp]/a.[noNs]. Correct the kustomization or its files."
    )


@pytest.mark.parametrize(
    ("kustomization", "message"),
    [
        ("resources: [gone.yaml]", "app/kustomization.yaml: app/gone.yaml does not exist"),
        ("resources: [plain]", "app/plain is not a folder with a kustomization.yaml"),
        ("resources: [.]", "cycle detected"),
        ("resources: a.yaml", "cannot unmarshal string"),
        ("resorces: []", 'unknown field "resorces"'),
        ("images: [{name: a, newTag: 1.10}]", "newTag.* Put that value in quotes"),
        ("# nothing", "app/kustomization.yaml: this file is empty"),
        ("- a.yaml", "single YAML map"),
        ("patches: [{patch: 'a: b: c'}]", "in an inline patch or configuration, line 1"),
    ],
)
def test_a_broken_kustomization_is_explained(kustomization, message):
    with pytest.raises(RenderError, match=message) as caught:
        render({"app/kustomization.yaml": kustomization, "app/plain/a.yaml": manifest("ConfigMap")})
    assert "pilotage-render-" not in str(caught.value)


SPLIT = {"kind": "Secret", "fieldPath": "stringData.password", "options": {"delimiter": "/", "index": 5}}


@pytest.mark.parametrize(
    "fields",
    [
        {"secretGenerator": [{"name": "b", "literals": ["password:hunter2"]}]},
        {"secretGenerator": [{"name": "b", "envs": ["latin.env"]}]},
        {"patches": [{"patch": "kind: Secret\nstringData: {password: hunter2}"}]},
        {"patches": [{"patch": "- {op: add, path: /no/where, value: hunter2}", "target": {"kind": "Secret"}}]},
        {"patches": [{"patch": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: [hunter2]}"}]},
        {"patchesStrategicMerge": ["stringData: {password: hunter2}\n"]},
        {"patchesStrategicMerge": ["stringData: hunter2"]},
        {"replacements": [{"source": SPLIT, "targets": [{"select": {"kind": "Secret"}}]}]},
        {"transformers": ["apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npatch: hunter2"]},
    ],
)
def test_kustomizes_errors_quote_no_secret(fields):
    files = {
        "app/kustomization.yaml": {"resources": ["a.yaml"], **fields},
        "app/a.yaml": manifest("Secret", stringData={"password": "hunter2"}),
        "app/latin.env": b"A=hunter2\xe9",
    }
    with pytest.raises(RenderError) as caught:
        render(files)
    assert "hunter2" not in str(caught.value)
    assert "104 117" not in str(caught.value), "the value as a list of bytes"
