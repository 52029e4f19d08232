import codecs

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotage.project import editing
from pilotage.project.editing import EditError
from pilotage.project.loading import load_project
from tests.project.builders import CLUSTER, document, load, template

WRITTEN = """\
# Production, où tout compte
---
apiVersion: kustodian.io/v1
kind: Cluster
metadata:
    name: prod   # do not rename
    region: 'eu'
spec:
    templates:
    # The shop
    -   name: web
        values:
            a: 'one'   # why
            b: 1.10
    - {name: blog, template: web}

    # The end
    domain: example.com
"""

LAYOUTS = {
    "empty": "",
    "empty list": "templates: []  # none yet",
    "flow": "{templates: [{name: web, values: {a: x, b}}, ~, {name: blog, template: web, values: },]}",
    "block scalars": """
        templates:
          -
          - values:
              a: |
                x

            name: web
          - # - a comment
            name: blog
            template: web
    """,
    "shared values": """
        values: &all {a: x, b: y}
        templates:
        - name: web
          values: *all
        - {name: blog, template: web, values: {<<: *all}}
    """,
    "shared instance": """
        templates: &list
        - &web
          name: web
          template: web
          values:
            a: &x 007
            b: *x
        - <<: *web
          name: blog
    """,
    "merged spec": """
        <<:
          values: {a: x}
          templates:
            - enabled: false
              name: web
              values:
                a: >-
                  x
    """,
}

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8) | st.sampled_from(
    ["no", "007", "null", "a: b", "*a", "x\ny: z", "${v}", " #", "x", "\x85", "<<"]
)
maps = st.dictionaries(st.sampled_from(["a", "b", "on", "<<", "c: d"]), texts, max_size=3)
steps = st.tuples(st.sampled_from(["web", "blog", "new", None]), st.none() | maps, st.booleans())


def text_of(tree):
    return tree[CLUSTER].decode()


@pytest.mark.parametrize(
    "save", [str.encode, lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()], ids=["lf", "bom crlf"]
)
def test_only_what_is_edited_changes(save):
    project = load({CLUSTER: save(WRITTEN)})
    edited = editing.put_instance(project, "prod", "web", "web", {"a": "it's", "b": "1.10", "c": "no"}, enabled=False)
    expected = WRITTEN.replace("'one'", "'it''s'").replace(
        "1.10\n", '1.10\n            c: "no"\n        enabled: false\n'
    )
    assert edited == project.tree.edited({CLUSTER: save(expected)})


def test_an_instance_is_added_in_the_lists_own_indentation():
    edited = editing.put_instance(load({CLUSTER: WRITTEN}), "prod", "new", "web", {"a": "1"})
    added = '    - name: new\n      template: web\n      values:\n        a: "1"\n'
    assert text_of(edited) == WRITTEN.replace("web}\n", "web}\n" + added)


def test_an_instance_is_removed():
    edited = editing.remove_instance(load({CLUSTER: WRITTEN}), "prod", "blog")
    assert text_of(edited) == WRITTEN.replace("    - {name: blog, template: web}\n", "")


def test_saving_what_is_there_changes_nothing():
    project = load({CLUSTER: WRITTEN})
    assert editing.put_instance(project, "prod", "web", "web", {"a": "one", "b": "1.10"}) == project.tree
    assert editing.put_cluster(project, "prod", region="eu", description="", labels={}) == project.tree


def test_a_clusters_fields_are_set_and_removed():
    edited = editing.put_cluster(load({CLUSTER: WRITTEN}), "prod", region="", environment="live", labels={"a": "b"})
    assert text_of(edited) == WRITTEN.replace("region: 'eu'", "environment: live\n    labels:\n      a: b")


def test_a_cluster_is_made_and_removed():
    project = load_project(editing.new_project("007"))
    made = editing.put_cluster(project, "true", description="a: b\n# c", values={"a": "1.10"})
    assert yaml.safe_load(made["clusters/true/cluster.yaml"]) == {
        "apiVersion": "kustodian.io/v1",
        "kind": "Cluster",
        "metadata": {"name": "true", "description": "a: b\n# c"},
        "spec": {"values": {"a": "1.10"}},
    }
    assert editing.remove_cluster(load_project(made), "true") == project.tree


def test_a_new_cluster_never_takes_anothers_folder():
    project = load_project(editing.put_cluster(load({CLUSTER: document("Cluster", "live")}), "prod"))
    assert {name: each.folder for name, each in project.clusters.items()} == {
        "live": "clusters/prod",
        "prod": "clusters/prod-2",
    }


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda project: editing.new_project("a b"), "project's name must be"),
        (lambda project: editing.put_cluster(project, "../x"), "cluster's name must be"),
        (lambda project: editing.put_cluster(project, "prod", region="\0"), "NUL"),
        (lambda project: editing.remove_cluster(project, "prd"), "Did you mean 'prod'"),
        (lambda project: editing.put_instance(project, "prod", "a", "gone"), "no template 'gone'"),
        (lambda project: editing.remove_instance(project, "prod", "gone"), "no instance 'gone'"),
    ],
)
def test_refusals(edit, cause):
    with pytest.raises(EditError, match=cause):
        edit(load())


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(steps, min_size=1, max_size=4), st.booleans())
def test_an_edit_changes_its_target_and_nothing_else(layout, edits, ends_in_newline):
    def state(project):
        cluster = project.clusters["prod"]
        instances = {each.name: (each.template_name, each.values, each.enabled) for each in cluster.instances}
        return {None: cluster.document.spec.values, **instances}

    written = document("Cluster", "prod", LAYOUTS[layout])
    project = load(template("web"), {CLUSTER: written if ends_in_newline else written.rstrip()})
    expected = state(project)
    for name, values, enabled in edits:
        if name is None:
            tree = editing.put_cluster(project, "prod", values=values or {})
            expected[None] = values or {}
        elif values is None and name in expected:
            tree = editing.remove_instance(project, "prod", name)
            del expected[name]
        else:
            tree = editing.put_instance(project, "prod", name, "web", values, enabled)
            expected[name] = ("web", values or {}, enabled)
        project = load_project(tree)
        assert state(project) == expected, text_of(tree)
