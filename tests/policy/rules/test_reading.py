"""Rules in a project's files, and as typed into a box."""

import pytest

from pilotage.policy.kinds import PolicyError
from pilotage.policy.rules.reading import read_spec
from pilotage.project.schema.policy import PolicySpec
from tests.policy.rules.builders import SIGNED
from tests.project.builders import document, load, problems, template

FILE = "policies/rules.yaml"
TAGS = document("Policy", "tags", "pack: no-latest-tag")
PODS = "match: {kinds: [Pod]}\n"
CHECK = "validations: [expression: 'true']"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{PODS}validations:\n- expression: 1 +", 3, "1:4: Syntax error"),
        (f"{PODS}validations:\n- expression: objet.spec.a", 3, "'objet' is not known"),
        (f"{PODS}validations:\n- expression: request.name == ''", 3, "'request' is not known"),
        (f"{PODS}validations:\n- expression: cel.bind(a, true, a)", 3, "is not known"),
        (f"{PODS}validations:\n- expression: size(object)", 3, "must give true or false, not int"),
        (f"{PODS}validations:\n- expression: object.kind.matches('^(?!a)')", 3, "invalid regular expression"),
        (f"{PODS}validations:\n- expression: 'true'\n  message_expression: 1", 4, "must give text"),
        (f"{PODS}validations:\n- expression: {'a' * 5000}", 3, "at most 4096 characters"),
        (f"{PODS}validations:\n- message: a", 3, "expression is missing"),
        (f"{PODS}variables:\n- {{name: a, expression: variables.a}}\n{CHECK}", 3, "no variable 'a' is defined above"),
        (f"{PODS}variables:\n- {{name: a, expression: 1 +}}\nvalidations: [expression: variables.a]", 3, "Syntax"),
        (f"{PODS}variables:\n- {{name: a, expression: 1}}\n- {{name: a, expression: 2}}\n{CHECK}", 4, "repeated"),
        (f"{PODS}{CHECK}\nparams: {{labels: [a]}}", 3, "are for a rule of the pack"),
        (f"{CHECK}\nmatch:\n  kinds:\n  - Deploymnt", 4, "Did you mean 'Deployment'?"),
        (f"{CHECK}\nmatch: {{kinds: [Certificate]}}", 2, "Write a custom kind with its group"),
        (f"{CHECK}\nmatch: {{kinds: [Ingres.networking.k8s.io]}}", 2, "Did you mean 'Ingress'?"),
        (f"{CHECK}\nmatch: {{kinds: [Node], namespaces: [a]}}", 2, "can never match"),
        (f"{CHECK}\nmatch: {{kinds: [Pod], namespaces: [a], exclude_namespaces: [a]}}", 2, "Keep it in one"),
        (f"{CHECK}\nmatch:\n  kinds: [Pod]\n  labels:\n    tier:", 5, "has no value"),
        (f"{CHECK}\nmatch: {{namespaces: [a]}}", 2, "applies to no kind"),
        ("mode: warn\npack: no-latest", 2, "Did you mean 'no-latest-tag'?"),
        ("pack: no-latest-tag\nmode: deny", 2, "must be 'enforce', 'warn', 'audit' or 'off'"),
        (f"pack: no-latest-tag\n{CHECK}", 2, "has no `validations`"),
        ("pack: no-latest-tag\nmatch: {kinds: [Service]}", 2, "Service is neither"),
        ("pack: no-latest-tag\nparams:\n  labels: [a]", 3, "has no parameter 'labels'"),
        ("mode: warn\npack: allowed-registries", 2, "needs `params.registries`"),
        ("pack: allowed-registries\nparams:\n  registries: ghcr.io", 3, "must be a list"),
        ("pack: allowed-registries\nparams:\n  registries:\n  - https://ghcr.io", 4, "no scheme"),
        ("pack: allowed-registries\nparams:\n  registries:\n  - bitnami", 4, "docker.io/library"),
        ("pack: signed-images\nparams:\n  public_key: abc", 3, "public key in PEM"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_fault_is_reported_once_with_its_line(text, line, cause):
    [problem] = problems({FILE: document("Policy", "a", text)})
    assert (problem.file, problem.line) == (FILE, line + 4)
    assert cause in problem.message
    with pytest.raises(PolicyError) as raised:
        read_spec(text)
    assert str(raised.value).startswith(f"Line {line}: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Nothing", "is empty"),
        ("- a", "Line 1: A rule is a map"),
        ("mode: warn", "checks nothing"),
        ("pack: [a\nb: c", "not valid YAML"),
        ("pack: no-latest-tag\nmatch: {namespace: [a]}", "Line 2: Unknown key 'namespace'"),
        ("pack: no-latest-tag\n---\npack: no-latest-tag", "Line 3: A second document"),
        ("apiVersion: v1\nkind: Pod", "must be a Policy"),
        ("#" * 300_000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_the_box_refuses(text, cause):
    with pytest.raises(PolicyError, match=cause):
        read_spec(text)


@pytest.mark.parametrize(("written", "mode"), [("", "enforce"), ("off", "off"), ("false", "off"), ("audit", "audit")])
def test_modes(written, mode):
    assert read_spec(f"pack: no-latest-tag\nmode: {written}").mode == mode


@pytest.mark.parametrize("text", [SIGNED, f"{PODS}{CHECK}"], ids=["pack", "own"])
def test_a_spec_is_the_same_however_it_is_given(text):
    spec = read_spec(text)
    assert read_spec(document("Policy", "a", text)) == spec
    assert PolicySpec.model_validate_json(spec.model_dump_json()) == spec
    assert read_spec(spec.model_dump_json()) == spec


def test_a_file_may_hold_several_policies_among_other_documents():
    other = "apiVersion: kyverno.io/v1\nkind: Policy\nmetadata: {name: tags}\nspec: {rules: []}\n"
    project = load({FILE: "---\n".join([TAGS, other, document("Policy", "more", PODS + CHECK)])})
    assert {name: each.file for name, each in project.policies.items()} == {"tags": FILE, "more": FILE}
    assert project.policies["tags"].document.spec.pack == "no-latest-tag"


@pytest.mark.parametrize(
    "files",
    [
        {FILE: "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\na: {kustodian.io/a: b, c: 1, c: 2}"},
        {FILE: "apiVersion: policies.kyverno.io/v1\nkind: ValidatingPolicy\nspec: {validations: [a]}"},
        {FILE: "{{- if .Values.pack }}\n\tkind: Policy"},
        {FILE: b"\xff\x00pack", "policies/README.md": TAGS},
        {"policies/template.yaml": document("Template", "policies")},
        template("policies"),
    ],
)
def test_other_files_are_left_alone(files):
    project = load(files)
    assert (project.policies, project.warnings) == ({}, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TAGS.replace("Policy", "Polcy"), "kind must be Policy"),
        (TAGS.replace("kustodian.io", "pilotage.io"), "apiVersion must be"),
        (TAGS.replace("tags", "No_Tags"), "DNS label"),
        (f"{TAGS}\t- a", "tab"),
        (f"{TAGS}---\n{TAGS}", "is repeated"),
    ],
)
def test_a_slip_never_hides_a_policy(text, cause):
    [problem] = problems({FILE: text})
    assert cause in problem.message


def test_a_policy_in_a_subfolder_gets_a_warning():
    project = load({"policies/images/tags.yaml": TAGS})
    assert not project.policies
    assert "is not read" in project.warnings[0].message
