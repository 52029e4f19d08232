"""The export is what Kustodian 1.15 generates, once each of its defects is mended. Every difference is named here."""

import shutil

import pytest

from pilotage import kyaml
from pilotage.flux.model import PRUNE
from tests.flux.exporting import export

pytestmark = [pytest.mark.corpus, pytest.mark.slow]

KEPT = {PRUNE: "disabled"}


def read(folder):
    """Files by path, with each patch parsed, so that only its meaning counts."""
    files = {each.relative_to(folder).as_posix(): kyaml.load_all(each.read_text()) for each in folder.rglob("*.yaml")}
    for document, *_ in files.values():
        for entry in document if isinstance(document, list) else document.get("spec", document).get("patches", ()):
            if "patch" in entry:
                [entry["patch"]] = kyaml.load_all(entry["patch"])
    return files


def kustomizations(files):
    return [documents[0]["spec"] for path, documents in files.items() if path.startswith("templates/")]


def flux_ignores_the_label_of_preservation(files):
    for patch in (each["patch"] for spec in kustomizations(files) for each in spec["patches"]):
        if patch["metadata"].get("labels") == {"kustodian.io/preserve": "true"}:
            patch["metadata"]["labels"] = KEPT


def flux_has_no_custom_health_checks(files):
    for spec in kustomizations(files):
        if checks := spec.pop("customHealthChecks", None):
            spec["healthCheckExprs"] = [{key: each[key] for key in each if key != "namespace"} for each in checks]


def k0sctl_is_another_export(files):
    files.pop("k0s/k0sctl.yaml", None)


def a_stores_default_was_taken_for_its_secret(files):
    for name in ("shop-app", "blog-app"):
        post_build = files[f"templates/web/{name}.yaml"][0]["spec"]["postBuild"]
        del post_build["substitute"]["token"]
        post_build["substituteFrom"] = [{"kind": "Secret", "name": f"{name}-values", "optional": True}]


def kustomize_cannot_read_a_file_of_patches(files):
    """Not marked as a defect. test_controllers.py shows that it is one."""
    files["flux-system/kustomization.yaml"][0]["patches"] = files["flux-system/gotk-patches.yaml"][0]


def a_kept_object_went_with_its_namespace(files):
    patch = [{"op": "add", "path": "/metadata/labels", "value": KEPT}]
    target = {"kind": "Namespace", "name": r"\$\{namespace\}"}
    files["templates/nginx/nginx-web.yaml"][0]["spec"]["patches"].append({"patch": patch, "target": target})


def namespaces_were_never_created(*names):
    def mend(files):
        spaces = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": each, "labels": KEPT}} for each in names
        ]
        files["flux-system/namespaces.yaml"] = spaces
        files["flux-system/kustomization.yaml"][0]["resources"].insert(-1, "namespaces.yaml")

    return mend


@pytest.mark.parametrize(
    ("name", "cluster", "own"),
    [
        ("fixture-valid-project", "local", []),
        ("fixture-nginx-complete", "local", [a_kept_object_went_with_its_namespace]),
        ("fixture-multi-instance-project", "local", []),
        ("fixture-multi-cluster-project", "staging", []),
        ("fixture-multi-cluster-project", "production", []),
        (
            "probe-all-features",
            "prod",
            [
                a_stores_default_was_taken_for_its_secret,
                kustomize_cannot_read_a_file_of_patches,
                namespaces_were_never_created("db-system", "web"),
            ],
        ),
    ],
)
def test_it_matches_but_for_the_defects(corpus, tmp_path, name, cluster, own):
    project = shutil.copytree(corpus / "kustodian" / name / "project", tmp_path / "project")
    if name == "fixture-multi-instance-project":  # Kustodian never checked that a `path` exists.
        (project / "templates/my-app/app").mkdir()
        (project / "templates/my-app/app/kustomization.yaml").write_text("resources: []")
    original = corpus / "kustodian" / name / "flux-1.15"
    expected = read(original / cluster if (original / cluster).is_dir() else original)
    for mend in (
        flux_ignores_the_label_of_preservation,
        flux_has_no_custom_health_checks,
        k0sctl_is_another_export,
        *own,
    ):
        mend(expected)
    export(project, "--output", tmp_path / "out", cluster=cluster)
    assert read(tmp_path / "out") == expected


def test_what_flux_cannot_express_is_listed(corpus):
    said = export(corpus / "kustodian/probe-all-features/project").stderr
    for words in (
        "shop/app and blog/app both give Deployment web/web-app",
        "db: Flux does not check that the cluster has a node with the label",
        "Flux does not set the labels, taints and annotations of nodes",
        "shop/app: Flux does nothing with its `auth`",
        "Flux does not run the cluster's plugins: k0s",
        "Make the Secret gitops/pull",
    ):
        assert words in said


def test_colliding_names_are_an_error(corpus):
    result = export(corpus / "kustodian/probe-name-collision/project", status=1)
    assert "a/b-c and a-b/c collide: Flux would call both 'a-b-c'" in result.stderr
    assert result.stdout == ""
