import pytest

from tests.project.builders import CLUSTER, TEMPLATE, cluster, load, only_error, resolve, template

FILES = dict.fromkeys(["templates/web/own.yaml", "shared.json", "clusters/prod/values.yaml"], "")


def project(fields, stores="", instance=""):
    """The variable `v` is on line 6 of the template, and its instance on line 6 of the cluster."""
    spec = f"secrets: {{{stores}}}\ntemplates: [{{name: web, {instance}}}]"
    return FILES | template("web", f"substitutions: [{{name: v, {fields}}}]") | cluster(spec)


def instance(*parts, **keywords):
    return resolve(*parts, **keywords).instances[0]


@pytest.mark.parametrize(
    ("fields", "stores", "expected"),
    [
        ("type: 1password, ref: 'op://a/b/c/d?attribute=otp'", "", "1password:a/b#c/d?attribute=otp"),
        ("type: 1password, item: b, field: d", "onepassword: {vault: a}", "1password:a/b#d"),
        ("type: 1password, item: b, section: c, field: d", "onepassword: {vault: a, connector: op}", "op:a/b#c/d"),
        ("type: doppler, secret: S", "", "doppler:S"),
        ("type: doppler, secret: S, config: dev", "doppler: {project: a, config: prd}", "doppler:a/dev#S"),
        ("type: vault, path: kv/db, key: a.b, version: 3", "", "vault:kv/db#a.b@3"),
        ("type: vault, path: db", "vault: {mount: kv/, prefix: /prod/}", "vault:kv/prod/db#v"),
        ("type: vault, path: /all/db, connector: own", "vault: {mount: kv, connector: main}", "own:all/db#v"),
        ("type: aws-secrets, secret: db, key: k, version: OLD", "aws: {prefix: prod/}", "aws-secrets:prod/db#k@OLD"),
        ("type: aws-secrets, secret: 'arn:aws:x'", "aws: {prefix: prod/}", "aws-secrets:arn:aws:x"),
        ("type: sops, file: own.yaml, key: k", "sops: {file: values.yaml}", "sops:templates/web/own.yaml#k"),
        ("type: sops, file: ../../shared.json", "", "sops:shared.json#v"),
        ("type: sops", "sops: {file: values.yaml}", "sops:clusters/prod/values.yaml#v"),
        ("type: sops", "sops: {file: /shared.json}", "sops:shared.json#v"),
    ],
)
def test_a_substitution_and_its_cluster_make_a_reference(fields, stores, expected):
    ((name, reference),) = instance(project(fields, stores)).references
    assert (name, str(reference)) == ("v", expected)
    assert f"type: {reference.type}" in fields


def test_a_default_waits_for_the_store():
    value = instance(project("type: doppler, secret: S, default: spare")).variables["v"]
    assert (value.text, value.reference.default) == (None, "spare")


def test_a_value_that_is_given_or_not_deployed_is_not_read():
    fields = "type: doppler, secret: S"
    for each in (
        instance(project(fields, instance="values: {v: a}")),
        instance(project(fields), overrides={"web": {"v": ""}}),
        instance(project(fields, instance="enabled: false")),
    ):
        assert each.variables["v"].reference
        assert each.references == []


def test_a_reference_of_two_kustomizations_is_listed_once():
    declared = "substitutions: [{name: v, type: doppler, secret: S}]"
    assert len(instance(template("web", declared, declared)).references) == 1


def test_an_unknown_type_has_no_reference():
    assert instance(project("type: keyring, entry: a")).variables["v"].reference is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("type: 1password, item: a, field: b", "has no vault"),
        ("type: doppler, secret: S, project: a", "has a project and no config"),
        ("type: vault, path: db", "has no mount"),
        ("type: vault, path: kv/../sys", "no . or .."),
        ("type: sops", "has no file"),
    ],
)
def test_what_a_cluster_cannot_complete_is_an_error_only_if_it_would_read_it(fields, cause):
    problem = only_error(project(fields))
    assert (problem.file, problem.line) == (CLUSTER, 6)
    assert all(part in problem.message for part in ("'v'", TEMPLATE, cause))
    for unread in ("values: {v: a}", "enabled: false"):
        assert instance(project(fields, instance=unread)).references == []


@pytest.mark.parametrize(
    ("fields", "stores", "place", "cause"),
    [
        ("type: sops, file: gone.yaml", "", (TEMPLATE, 6), "there is no templates/web/gone.yaml"),
        ("type: sops, file: ../../../a.yaml", "", (TEMPLATE, 6), "leaves the project"),
        ("type: sops", "sops: {file: gone.yaml}", (CLUSTER, 5), "there is no clusters/prod/gone.yaml"),
        ("type: vault", "", (TEMPLATE, 6), "path is missing"),
        ("type: 1password, item: a, field: b", "onepassword: {vault: [a]}", (CLUSTER, 5), "must be text"),
    ],
)
def test_one_fault_is_one_problem(fields, stores, place, cause):
    problem = only_error(project(fields, stores))
    assert (problem.file, problem.line) == place
    assert cause in problem.message


def test_encrypted_values_may_lie_among_the_projects_documents(sops):
    encrypted = sops.encrypt("password: a\n")
    folders = ["clusters", "clusters/values", "clusters/prod", "clusters/prod/nodes", "profiles", "templates/web"]
    assert load({f"{folder}/secrets.enc.yaml": encrypted for folder in folders}).warnings == ()
    in_other_formats = {
        "clusters/values/a.json": sops.encrypt('{"password": "a"}', name="a.json"),
        "clusters/values/a.env": sops.encrypt("PASSWORD=a\n", name="a.env"),
    }
    assert load(in_other_formats).warnings == ()
    assert "has no cluster.yaml" in only_error(in_other_formats, {"clusters/values/a.yaml": "a: b"}).message
