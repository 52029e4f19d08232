"""Small projects, written in a line or two."""

from textwrap import dedent

import pytest

from pilotage.project.loading import load_project
from pilotage.project.problems import InvalidProjectError
from pilotage.project.resolving import resolve_cluster
from pilotage.sources.tree import Tree

CLUSTER = "clusters/prod/cluster.yaml"
TEMPLATE = "templates/web/template.yaml"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"


def document(kind, name, spec="", metadata=""):
    """`spec` starts on line 5."""
    body = "".join(f"  {line}\n" for line in dedent(spec).strip("\n").splitlines())
    return f"apiVersion: kustodian.io/v1\nkind: {kind}\nmetadata: {{name: {name}, {metadata}}}\nspec:\n{body}"


def template(name, *kustomizations, spec=""):
    """Each argument holds the fields of one kustomization. The first is called `app`, and is on line 6."""
    names = ["app", "second", "third"]
    listed = "".join(
        f"  - {{name: {own}, path: app, {fields}}}\n"
        for own, fields in zip(names, kustomizations or [""], strict=False)
    )
    return {
        f"templates/{name}/template.yaml": document("Template", name, f"kustomizations:\n{listed}{spec}"),
        f"templates/{name}/app/settings.yaml": CONFIG_MAP,
    }


def cluster(spec, name="prod", metadata=""):
    return {f"clusters/{name}/cluster.yaml": document("Cluster", name, spec, metadata)}


def node(name, spec):
    return {f"clusters/prod/nodes/{name}.yaml": document("Node", name, spec, "cluster: prod")}


def tree(*parts):
    """The template `web` on the cluster `prod`, with files replaced, added or (by None) removed."""
    files = {"kustodian.yaml": document("Project", "shop"), **template("web"), **cluster("templates: [{name: web}]")}
    for part in parts:
        files |= part
    return Tree({}).edited({path: text.encode() if isinstance(text, str) else text for path, text in files.items()})


def load(*parts):
    return load_project(tree(*parts))


def problems(*parts):
    with pytest.raises(InvalidProjectError) as raised:
        load(*parts)
    return raised.value.problems


def only_error(*parts):
    (problem,) = problems(*parts)
    assert problem.severity == "error"
    return problem


def resolve(*parts, overrides=None):
    return resolve_cluster(load(*parts), "prod", overrides or {})


def app(*parts, overrides=None):
    """The first kustomization of the first instance."""
    return resolve(*parts, overrides=overrides).instances[0].kustomizations[0]
