"""One broken field neither hides other problems nor causes false ones."""

import contextlib
import copy

import pytest
import yaml

from pilotage.project.loading import load_project
from pilotage.project.problems import InvalidProjectError
from pilotage.project.resolving import resolve_cluster
from pilotage.sources import limits
from tests.project.builders import CLUSTER, TEMPLATE, cluster, document, node, only_error, problems, template, tree
from tests.project.every_field import EVERY_FIELD

NEEDS_V = template("web", "substitutions: [{name: v}]")
NEEDS_GPU = template("web", spec="requirements: [{type: nodeLabel, key: gpu}]")


def test_problems_of_every_stage_come_together():
    spec = """
        oci: {registry: r.example, repository: shop, provider: nope}
        templates:
          - {template: web}
          - {name: web, enbled: true}
          - {name: wbe}
    """
    found = problems(
        {"kustodian.yaml": document("Project", "shop", "defaults: {flux_reconciliation_timeout: 5}")},
        template("web", "prune: maybe, substitutions: [{name: v}]", "depends_on: [nothing]"),
        cluster(spec),
    )
    assert [(each.file, each.line, each.severity, " ".join(each.message.split()[:3])) for each in found] == [
        (CLUSTER, 5, "error", "spec.oci.provider must be"),
        (CLUSTER, 7, "error", "spec.templates[0].name is missing"),
        (CLUSTER, 8, "warning", "Unknown key 'enbled'"),
        (CLUSTER, 8, "error", "The instance 'web'"),
        (CLUSTER, 9, "error", "Unknown template 'wbe'."),
        ("kustodian.yaml", 5, "error", "spec.defaults.flux_reconciliation_timeout must be"),
        (TEMPLATE, 6, "error", "spec.kustomizations[0].prune must be"),
        (TEMPLATE, 7, "error", "The dependency 'nothing'"),
    ]


def test_a_cluster_with_a_bad_kind_and_name_is_still_checked():
    found = problems({CLUSTER: document("cluster", "a/b", "templates: [{name: nothing}]")})
    assert [each.line for each in found] == [2, 3, 5]


@pytest.mark.parametrize(
    "parts",
    [
        [{TEMPLATE: "metadata: {name: web"}],
        [{TEMPLATE: None, "templates/elsewhere/template.yaml": document("Template", "web", "kustomizations: []")}],
        [{TEMPLATE: document("Template", "web", "kustomizations: [{name: app}]")}],
        [template("web", "substitutions: [{name: v, default: [a]}]")],
        [NEEDS_V, cluster("templates: [{name: web, values: {v: [a]}}]")],
        [NEEDS_V, cluster("templates: [{name: web}]\nvalues: [v]")],
        [NEEDS_V, cluster("templates: [{name: web, values: {}, values: {v: a}}]")],
        [NEEDS_V, cluster("templates: [{name: web, enabled: off}]")],
        [template("web", "substitutions: {v: a}"), cluster("templates: [{name: web, values: {v: a}}]")],
        [cluster("templates: [{name: site, template: [web]}]")],
        [
            template("web", "depends_on: [db/app]"),
            {"templates/db/template.yaml": "{"},
            cluster("templates: [{name: web}, {name: db}]"),
        ],
        [template("web", "depends_on: [db/app]"), template("db"), cluster("templates: [{name: web}, db]")],
        [NEEDS_GPU, node("n1", "{role: boss, address: n1, labels: {gpu: true}}")],
        [NEEDS_GPU, node("n1", "{role: controller, address: n1, profile: gpu}"), {"profiles/gpu.yaml": "{"}],
        [node("n1", "{role: controller, address: a b}"), node("n2", "{role: worker, address: n2}")],
        [cluster("oci: {registry: r, repository: r, tag_strategy: manual, tag: [a]}")],
    ],
)
def test_one_fault_gives_one_problem(parts):
    only_error(*parts)


def test_the_check_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PROBLEMS", 2)
    assert "stopped here, after 2 problems" in problems(cluster("{a: 1, b: 2, c: 3, d: 4}"))[-1].message


def paths(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for step, child in data.items() if isinstance(data, dict) else enumerate(data):
            yield from paths(child, (*path, step))


@pytest.mark.parametrize("file", [file for file in EVERY_FIELD if "/app/" not in file and "/extra/" not in file])
def test_any_shape_in_any_field_gives_problems_or_a_project(file):
    files = tree(EVERY_FIELD)
    original = yaml.safe_load(files[file])
    shapes = [None, "a b", [{"a": 1}], {"<a>": []}]
    for index, (*parents, last) in enumerate(list(paths(original))[1:]):
        for shape in shapes[index % 2 :: 2]:
            parent = data = copy.deepcopy(original)
            for step in parents:
                parent = parent[step]
            parent[last] = shape
            with contextlib.suppress(InvalidProjectError):
                project = load_project(files.edited({file: yaml.dump(data, Dumper=yaml.CSafeDumper).encode()}))
                for name in project.clusters:
                    resolve_cluster(project, name)
