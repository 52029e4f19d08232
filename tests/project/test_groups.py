import pytest

from pilotage.project import editing
from pilotage.project.editing.values import Setting, write_values
from pilotage.project.loading import load_project
from pilotage.render.renderer import MemoryCache, Renderer
from tests.project.builders import CLUSTER, app, cluster, document, load, only_error, resolve, template

EDGE = "groups/edge.yaml"
WEB = template("web", f"substitutions: [{', '.join(f'{{name: {name}, default: default}}' for name in 'abcdef')}]")


def group(spec, name="edge"):
    return {f"groups/{name}.yaml": document("Group", name, spec)}


def test_the_nearer_to_the_cluster_wins_and_each_value_names_its_origin():
    values = app(
        WEB,
        group(
            "values: {a: 1, b: 1, c: 1, d: 1, e: 1}\ntemplates: [{name: web, values: {a: 2, b: 2, c: 2, d: 2}}]", "all"
        ),
        group("values: {a: 3, b: 3, c: 3}"),
        cluster("groups: [all, edge]\nvalues: {a: 4, b: 4}\ntemplates: [{name: web, values: {a: 5}}]"),
    ).values

    assert [(values[name].text, values[name].origin, values[name].group) for name in "abcdef"] == [
        ("5", "instance", ""),
        ("4", "cluster", ""),
        ("3", "group", "edge"),
        ("2", "group", "all"),
        ("1", "group", "all"),
        ("default", "default", ""),
    ]


def test_a_clusters_entry_changes_only_what_it_sets():
    shared = group("""
        scheduling: {node_selector: {zone: a}}
        templates:
          - {name: shop, template: web, kustomizations: {app: {images: [{name: a, new_tag: b}]}, second: false}}
          - {name: off, template: web}
    """)
    own = cluster("""
        groups: [edge]
        scheduling: {node_selector: {disk: ssd}}
        templates: [{name: shop, kustomizations: {app: true}}, {name: off, enabled: false}]
    """)
    shop, off = resolve(template("web", "", ""), shared, own).instances
    first, second = shop.kustomizations

    assert (shop.template, first.images[0].new_tag, second.enabled, off.enabled) == ("web", "b", False, False)
    assert first.scheduling.node_selector == {"zone": "a", "disk": "ssd"}


def test_moving_a_value_into_a_group_leaves_nothing_pending():
    def digest(*parts):
        return Renderer(load(*parts).tree, MemoryCache()).inputs_digest(resolve(*parts).instances[0])

    entry = "templates: [{name: web, values: {a: 1}}]"
    assert digest(WEB, cluster(entry)) == digest(WEB, group(entry), cluster("groups: [edge]"))


@pytest.mark.parametrize(
    ("shared", "own", "file", "cause"),
    [
        ("templates: [{name: web}]", "groups: [edg]", CLUSTER, "Unknown group 'edg'. Did you mean 'edge'?"),
        ("templates: [{name: web}]", "groups: [edge, edge]", CLUSTER, "The group 'edge' is repeated"),
        ("templates: [{name: wb}]", "groups: [edge]", EDGE, "Unknown template 'wb'"),
        ("templates: [{name: web}, {name: web}]", "groups: [edge]", EDGE, "The instance name 'web' is repeated"),
        ("values: {namespace: Not_A_Label}", "groups: [edge]\ntemplates: [{name: web}]", EDGE, "must be a DNS label"),
        (
            "templates: [{name: web, kustomizations: {ap: false}}]",
            "groups: [edge]\ntemplates: [{name: web}]",
            EDGE,
            "'ap'",
        ),
        ("templates: [{name: shop, template: web}", "groups: [edge]\ntemplates: [{name: shop}]", EDGE, ""),
    ],
)
def test_a_fault_is_reported_once_where_it_is(shared, own, file, cause):
    others = cluster(own, "other") if file == EDGE else {}
    problem = only_error(group(shared), cluster(own), others)
    assert (problem.file, cause in problem.message) == (file, True)


def test_a_missing_value_names_the_cluster_that_lacks_it():
    needy = template("web", "substitutions: [{name: domain}]")
    parts = (
        group("templates: [{name: web}]"),
        cluster("groups: [edge]"),
        cluster("groups: [edge]\nvalues: {domain: a}", "b"),
    )
    assert "'web' on prod is missing a value for 'domain'" in only_error(needy, *parts).message


def test_a_project_that_names_no_group_may_keep_anything_in_that_folder():
    assert load({"groups/admins.yaml": "apiVersion: user.openshift.io/v1\nkind: Group\n"}).warnings == ()


def test_a_groups_instance_is_disabled_in_the_clusters_file_and_never_removed_from_there():
    project = load(group("templates: [{name: shop, template: web}]"), cluster("groups: [edge]"))
    tree = editing.put_instance(project, "prod", "shop", "web", enabled=False)

    assert (load_project(tree).clusters["prod"].instances[0].enabled, b"template:" in tree[CLUSTER]) == (False, False)
    with pytest.raises(editing.EditError, match="comes from the group 'edge'"):
        editing.remove_instance(project, "prod", "shop")


def test_a_value_is_written_to_the_group_only_when_all_its_readers_get_it():
    project = load(
        WEB,
        group("templates: [{name: web, values: {a: 1}}]"),
        cluster("groups: [edge]"),
        cluster("groups: [edge]", "b"),
    )
    one, other = (Setting(name, "web", "a", "2") for name in ("prod", "b"))

    assert list(write_values(project, [one, other]).files) == [EDGE]
    alone = write_values(project, [one]).files
    assert list(alone) == [CLUSTER]
    assert load_project(project.tree.edited(alone)).clusters["prod"].given("web")["a"].text == "2"
