import pytest

from pilotage.project.resolved import ResolvedCluster
from pilotage.project.secret_instances import ONLY_IF_ABSENT, is_secret_instance, with_wiring
from pilotage.secrets.mapping import ManagerSpec
from pilotage.secrets.references import SecretError
from pilotage.secrets.wiring import wire
from tests.project.builders import CLUSTER, cluster, only_error, resolve, template

TWO_KEYS = "[{name: git, env_var: A, annotations: {a: b}}, {name: git, env_var: B, key: user}]"


def own(secrets):
    return resolve(cluster(f"secrets: {secrets}\ntemplates: [{{name: web}}]"))


def wiring(**instances):
    """Each keyword is a Secret, with the instances that it is injected into."""
    spec = ManagerSpec(
        name="shop",
        default_connector="vault",
        providers=[{"name": name, "secret_name": name} for name in instances],
        secrets=[{"name": name, "provider": name} for name in instances],
        injections=[{"secret": name, "instance": each} for name, listed in instances.items() for each in listed],
    )
    return wire([spec], {})


@pytest.mark.parametrize("secrets", [TWO_KEYS, f"{{vault: {{mount: kv}}, bootstrap: {TWO_KEYS}}}"])
def test_entries_fill_a_secret_that_is_made_only_if_absent_and_is_kept(secrets):
    made, web = own(secrets).instances
    (kustomization,) = made.kustomizations
    assert (made.name, is_secret_instance(made.name), is_secret_instance(web.name)) == (
        "secret.default.git",
        True,
        False,
    )
    assert (kustomization.keep_kinds, kustomization.secret.annotations) == (("Secret",), {"a": "b"} | ONLY_IF_ABSENT)
    values = {reference: str(reference).encode() for _, reference in made.references}
    assert kustomization.secret.build(values).data == {"token": b"env:A", "user": b"env:B"}


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("", "env:DOPPLER_TOKEN"),
        ("{type: 1password, ref: 'op://a/b/c'}", "op:a/b#c"),
        ("{type: doppler, project: a, config: b, secret: C}", "doppler:a/b#C"),
    ],
)
def test_the_doppler_operator_gets_the_token_that_the_cluster_names(token, expected):
    resolved = own(f"{{onepassword: {{connector: op}}, doppler: {{cluster_secret: {{}}, service_token: {token} }}}}")
    made = resolved.instances[0]
    assert made.name == "secret.doppler-operator-system.doppler-token"
    assert [str(reference) for _, reference in made.references] == [expected]
    assert ["with its connector" in each for each in resolved.notices] == [True] * bool(token)


@pytest.mark.parametrize("settings", ["project: a", "cluster_secret: {enabled: false}"])
def test_a_store_alone_makes_no_secret(settings):
    assert [each.name for each in own(f"{{doppler: {{{settings}}}}}").instances] == ["web"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("templates: [{name: secret.a, template: web}]", "kept for Secrets"),
        ("secrets: [{name: a, env_var: A}, {name: a, env_var: B}]", "'default/a#token' is repeated"),
        ("secrets: [{name: My_Token, env_var: A}]", "lower-case"),
        ("secrets: [{name: a, env_var: A, key: a/b}]", "letters, digits"),
        ("secrets: {bootstrap: [{name: a, env_var: '..'}]}", "cannot be read"),
    ],
)
def test_what_could_not_be_made_is_refused(spec, cause):
    problem = only_error(cluster(spec))
    assert (problem.file, problem.line) == (CLUSTER, 5)
    assert cause in problem.message


def test_a_mapped_secret_goes_only_where_it_is_used_and_comes_before_its_users():
    listed = "[{name: web}, {name: other, template: web}, {name: idle, template: web, enabled: false}]"
    plain = resolve(template("web", "", ""), cluster(f"templates: {listed}"))
    wired = with_wiring(plain, wiring(db=["web", "web", "idle"], loose=[], unused=["idle", "elsewhere"]))
    db, loose, web, *others = wired.instances
    assert (db.name, loose.name, db.kustomizations[0].keep_kinds) == ("secret.default.db", "secret.default.loose", ())
    assert [list(map(str, each.depends_on)) for each in web.kustomizations] == [["secret.default.db/secret"]] * 2
    assert {each.secret_name for each in web.injections} == {"db"}
    assert tuple(others) == plain.instances[1:]
    assert ResolvedCluster.model_validate_json(wired.model_dump_json()) == wired


def test_a_secret_cannot_be_both_mapped_and_the_clusters_own():
    with pytest.raises(SecretError, match="Secret default/git is mapped, and is also among"):
        with_wiring(own(TWO_KEYS), wiring(git=[]))
