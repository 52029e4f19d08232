"""The controller patches, on the Deployments that the real `flux install` gives."""

import subprocess

import pytest

from pilotage import kyaml, programs
from tests.flux.exporting import ELSEWHERE, cluster, export, write
from tests.support.flux import flux

pytestmark = pytest.mark.slow

CONTROLLERS = {
    "concurrent": 4,
    "requeue_dependency": "5s",
    "feature_gates": {"A": True, "B": True},
    "resources": {"limits": {"memory": "2Gi"}},
    "kustomize_controller": {"concurrent": 8, "feature_gates": {"B": False}, "no_remote_bases": False, "tmpfs": True},
}


def test_they_apply_to_fluxs_own_manifests(tmp_path):
    project = write(tmp_path / "project", cluster(oci=ELSEWHERE, flux={"controllers": CONTROLLERS}))
    export(project, "--output", tmp_path)
    system = tmp_path / "flux-system"
    installed = kyaml.load_all(flux(tmp_path, "install", "--export"))
    (system / "gotk.yaml").write_text(kyaml.dump_all(each for each in installed if each["kind"] == "Deployment"))
    [kustomization] = kyaml.load_all((system / "kustomization.yaml").read_text())

    def build(**fields):
        (system / "kustomization.yaml").write_text(kyaml.dump(kustomization | {"resources": ["gotk.yaml"]} | fields))
        return subprocess.run([programs.locate("kustomize"), "build", system], capture_output=True, text=True)

    pods = {each["metadata"]["name"]: each["spec"]["template"]["spec"] for each in kyaml.load_all(build().stdout)}
    [manager], [helm] = pods["kustomize-controller"]["containers"], pods["helm-controller"]["containers"]
    assert manager["args"][-4:] == [
        "--concurrent=8",
        "--requeue-dependency=5s",
        "--feature-gates=A=true,B=false",
        "--no-remote-bases=false",
    ]
    assert helm["args"][-3:] == ["--concurrent=4", "--requeue-dependency=5s", "--feature-gates=A=true,B=true"]
    assert helm["resources"]["limits"]["memory"] == "2Gi"
    [mount] = manager["volumeMounts"]
    assert {"name": mount["name"], "emptyDir": {"medium": "Memory"}} in pods["kustomize-controller"]["volumes"]
    # As Kustodian refers to them.
    assert build(patches=[{"path": "gotk-patches.yaml", "target": {"kind": "Deployment"}}]).returncode

    comment = export(project).stdout.partition("controllers:\n")[2]
    uncommented = "\n".join(line[2:] for line in comment.splitlines())
    assert kyaml.load_all(uncommented) == [{"patches": kustomization["patches"]}]
