import codecs
import json

import pytest

from pilotage import kyaml
from pilotage.importing.model import CannotImportError
from tests.importing.trees import Imported, config, deployment, kustomization, thing

SCRIPT = config("script", run='echo "${HOME}" $$ ${namespace}')
TEXT = kyaml.dump_all([deployment(), SCRIPT])
CHART = {"chart/Chart.yaml": "name: app\n", "chart/values.yaml": "a: 1\n", "chart/templates/a.yaml": "{{ if .a }}\n"}


def test_a_folder_is_one_template_on_the_default_cluster_and_scripts_stay_whole():
    imported = Imported({"k8s/app.yaml": TEXT, "k8s/db/config.yml": config(namespace="db"), "README.md": "Hello"})

    assert (imported.result.kind, imported.instances) == ("manifests", {"default": ["shop"]})
    assert set(imported.result.added) == {
        "kustodian.yaml",
        "clusters/default/cluster.yaml",
        "templates/shop/template.yaml",
    }
    assert (imported.spec("shop").path, imported.spec("shop").substitute) == ("k8s", "none")
    rendered = imported.render()
    assert rendered.keys() == {"Deployment default/web", "ConfigMap default/script", "ConfigMap db/settings"}
    assert rendered["ConfigMap default/script"]["data"] == SCRIPT["data"]
    assert imported.listed == set()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app.yml", codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode()),
        ("APP.YAML", f"---\n# Nothing\n---\n{TEXT}---\n".encode("utf-16")),
        ("app.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": [deployment(), SCRIPT]}, indent="\t")),
    ],
)
def test_a_file_gives_the_same_however_it_is_saved(name, content):
    assert Imported({name: content}).render() == Imported({"app.yaml": TEXT}).render()


def test_what_is_no_manifest_is_listed_and_the_rest_is_imported():
    imported = Imported(
        {
            "app.yaml": TEXT,
            "broken.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: [hunter2\n",
            "nameless.yaml": "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: a-}\n",
            "copy-of-app.yaml": TEXT,
            "compose.yaml": "services: {}\n",
            "app.yaml.j2": TEXT,
            "skaffold.yaml": thing("Config", "app", api="skaffold/v4beta1"),
            "node.yaml": thing("Node", "one"),
            "package.json": '{"name": "app"}',
            ".github/workflows/ci.yaml": "on: push\n",
            **CHART,
        }
    )

    assert imported.render().keys() == {"Deployment default/web", "ConfigMap default/script"}
    reasons = {
        "broken.yaml": "not valid YAML",
        "nameless.yaml": "generateName",
        "copy-of-app.yaml": "app.yaml gives Deployment web too",
        "compose.yaml": "no Kubernetes object",
        "app.yaml.j2": "its name does not end in",
        "chart/Chart.yaml": "Helm chart",
        "skaffold.yaml": "configures a tool",
        "node.yaml": "has a Node",
        "templates/shop/kustomization.yaml": "Add each new manifest",
    }
    assert imported.listed == reasons.keys()
    assert [file for file, reason in reasons.items() if reason not in imported.said(file)] == []
    assert "hunter2" not in imported.said("broken.yaml")


def test_folders_are_clusters_only_where_they_repeat_objects():
    shared = {"namespace.yaml": thing("Namespace", "shop")}
    apart = Imported({**shared, "staging/a.yaml": config(a="s"), "production/a.yaml": config(a="p")})
    together = Imported({"staging/a.yaml": config(namespace="s"), "production/a.yaml": config("other", "p")})

    assert apart.instances == {"production": ["common", "shop"], "staging": ["common", "shop"]}
    assert apart.render("staging").keys() == {"Namespace shop", "ConfigMap default/settings"}
    assert apart.render("staging")["ConfigMap default/settings"]["data"] == {"a": "s"}
    assert together.instances == {"default": ["shop"]}
    assert "one cluster gets them all" in together.said("production/a.yaml")


def test_the_trees_own_folders_may_have_our_names():
    policy = thing("Policy", "theirs", api="example.com/v1", spec={"validations": [{"a": 1}]})
    paths = [
        *("templates/template.yaml", "templates/shop/template.yml", "clusters/default/cluster.yaml", "clusters/a.yaml"),
        *("clusters/default/nodes.yaml", "groups/admins.yaml", "profiles/restricted.yaml"),
    ]
    files = {path: config(f"c{number}") for number, path in enumerate(paths)} | {"policies/theirs.yaml": policy}

    imported = Imported(files | {"clusters/notes/README.md": "Hello"})

    assert len(imported.render("default")) == len(files)
    assert imported.result.overwritten == ()


def test_an_encrypted_secret_is_kept_for_the_connector(sops):
    secret = kyaml.dump(thing("Secret", "keys", stringData={"pin": "1234"}))
    files = {
        "keys.yaml": sops.encrypt(secret, "--encrypted-regex", "^stringData$"),
        "values.yaml": sops.encrypt("a: b"),
    }

    imported = Imported(files | {"whole.yaml": sops.encrypt(secret.replace("keys", "whole"))})

    assert imported.render().keys() == {"Secret default/keys"}
    assert "`sops` connector" in imported.said("keys.yaml")
    assert "no Kubernetes object" in imported.said("values.yaml")
    assert "--encrypted-regex" in imported.said("whole.yaml")


def test_the_kind_can_be_chosen():
    files = {"kustomization.yaml": kustomization("a.yaml"), "a.yaml": config("a"), "b.yaml": config("b")}

    assert len(Imported(files).render()) == 1
    assert len(Imported(files, kind="manifests").render()) == 2


@pytest.mark.parametrize(
    ("files", "file", "cause"),
    [
        ({}, ".", "is empty"),
        ({"README.md": "Hello"}, ".", "holds no Kubernetes object"),
        ({"a.yaml": "a: 1\n", "b.yaml": "kind: Pod\n\tname: a\n"}, "b.yaml", "line 2"),
        ({"a.json": '{"apiVersion":"v1","kind":"Pod","metadata":{}}'}, "a.json", "no `metadata.name`"),
        (CHART, "chart/Chart.yaml", "Helm chart"),
        ({"kustomization.yaml": kustomization("gone.yaml")}, "kustomization.yaml", "gone.yaml does not exist"),
        ({"a.yaml": config(), "clusters": "a file"}, "clusters", "needs a folder of that name"),
    ],
)
def test_with_nothing_to_import_it_gives_the_cause_and_the_file(files, file, cause):
    with pytest.raises(CannotImportError, match=cause) as raised:
        Imported(files)

    assert raised.value.file == file
