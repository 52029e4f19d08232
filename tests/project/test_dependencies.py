import pytest

from pilotage.project.dependencies import walk
from tests.project.builders import CLUSTER, TEMPLATE, cluster, only_error, resolve, template

ON_DB = template("web", "depends_on: [db/app]") | template("db")


def listing(instances):
    return cluster(f"templates: [{{name: web}}, {instances}]")


@pytest.mark.parametrize(
    ("instances", "target"),
    [
        ("{name: db}", "db"),
        ("{name: pg, template: db}", "pg"),
        ("{name: pg, template: db}, {name: db}", "db"),
        ("{name: old, template: db, enabled: false}, {name: pg, template: db}", "pg"),
    ],
)
def test_a_dependency_names_an_instance_or_else_a_template(instances, target):
    first, web = resolve(ON_DB, listing(instances)).instances[:2]
    assert first.name == target
    assert [str(ref) for ref in web.kustomizations[0].depends_on] == [f"{target}/app"]


def test_kustomizations_come_dependencies_first():
    (web,) = resolve(template("web", "depends_on: [third]", "", "depends_on: [second]")).instances
    assert [each.name for each in web.kustomizations] == ["second", "third", "app"]


def test_two_instances_may_need_parts_of_each_other():
    parts = template("web", "depends_on: [db/app]", "") | template("db", "depends_on: [web/second]")
    assert [each.name for each in resolve(parts, listing("{name: db}")).instances] == ["db", "web"]


@pytest.mark.parametrize(
    ("parts", "file", "cause"),
    [
        ([ON_DB], CLUSTER, "not deployed on this cluster"),
        ([ON_DB, listing("{name: db, enabled: false}")], CLUSTER, "disabled"),
        ([ON_DB, listing("{name: db, kustomizations: {app: false}}")], CLUSTER, "disabled"),
        ([ON_DB, listing("{name: a, template: db}, {name: b, template: db}")], CLUSTER, "several instances here: a, b"),
        ([template("web", "depends_on: [second]", "enabled: false")], CLUSTER, "disabled"),
        ([template("web", "depends_on: [app]")], TEMPLATE, "depends on itself"),
        ([template("web", "depends_on: [a/b/c]")], TEMPLATE, "'instance/kustomization'"),
        ([template("web", "depends_on: [db/app]")], TEMPLATE, "no instance or template is 'db'"),
        ([template("web", "depends_on: [db/ap]"), template("db")], TEMPLATE, "Did you mean 'app'?"),
        (
            [template("unused", "depends_on: [second]", "depends_on: [app]")],
            "templates/unused/template.yaml",
            "cycle: unused/app → unused/second → unused/app",
        ),
        (
            [ON_DB, template("db", "depends_on: [web/app]"), listing("{name: pg, template: db}")],
            TEMPLATE,
            "cycle: db/app → web/app → db/app",
        ),
        (
            [
                template("web", "depends_on: [pg/app]"),
                template("db", "depends_on: [web/app]"),
                listing("{name: pg, template: db}"),
            ],
            CLUSTER,
            "cycle: web/app → pg/app → web/app",
        ),
    ],
)
def test_errors(parts, file, cause):
    problem = only_error(*parts)
    assert problem.file == file
    assert cause in problem.message


def test_a_chain_may_be_longer_than_the_stack():
    assert walk({n: [n + 1] for n in range(5000)}) == (list(range(4999, -1, -1)), [])
