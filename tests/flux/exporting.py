"""A project on disk, the commands that export and publish it, and what the real flux makes of their results."""

import base64
import json
import uuid

from click.testing import CliRunner

from pilotage import kyaml
from pilotage.cli.main import main
from pilotage.flux.model import PRUNE
from pilotage.objects import ObjectKey, dig
from pilotage.secrets.masking import mask_secret
from tests.support.flux import flux
from tests.support.projects import document, tree_of

FLUX_LABELS = (PRUNE, "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")
ELSEWHERE = {"registry": "registry.example.com", "repository": "acme/fleet"}


def oci_in(registry, **settings):
    repository = f"test/{uuid.uuid4().hex[:10]}"
    return {"registry": registry.host, "repository": repository, "tag_strategy": "manual", "tag": "one", **settings}


def cluster(*instances, name="prod", **spec):
    entries = [{"name": each} if isinstance(each, str) else each for each in instances]
    return {f"clusters/{name}/cluster.yaml": document("Cluster", name, {"templates": entries, **spec}, code=name[0])}


def write(folder, files):
    for path, content in tree_of(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def run(command, folder, *options, cluster="prod", status=0):
    arguments = [command, str(folder), "--cluster", cluster, *map(str, options)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def export(folder, *options, **settings):
    return run("render", folder, "--format=flux", *options, **settings)


def specs(stream):
    return {
        each["metadata"]["name"]: each["spec"] for each in kyaml.load_all(stream) if each["kind"] == "Kustomization"
    }


def rendered(folder, **settings):
    return by_key(json.loads(run("render", folder, "--format=json", **settings).stdout))


def by_key(objects):
    keyed = {str(ObjectKey.of(each)): each for each in objects}
    assert len(keyed) == len(objects)
    return keyed


def pull(stream, folder):
    """Pull the artifact that an export points to."""
    [source] = [each["spec"] for each in kyaml.load_all(stream) if each["kind"] == "OCIRepository"]
    folder.mkdir(parents=True)
    flux(folder, "pull", "artifact", f"{source['url']}:{source['ref']['tag']}", "--output=.", "--insecure-registry")
    return folder


def all_bytes(folder):
    return b"\n".join(each.read_bytes() for each in folder.rglob("*") if each.is_file())


def built_by_flux(stream, source, secrets=None):
    """Return what a cluster would get. A dry run reads no Secret, so `secrets` go in as Flux would merge them."""
    objects = []
    for each in kyaml.load_all(stream):
        if each["kind"] == "Namespace":
            objects.append(each)
        elif each["kind"] == "Kustomization":
            if dig(each, "spec", "postBuild", "substituteFrom"):
                each["spec"]["postBuild"]["substitute"] |= secrets or {}
            (file := source.parent / "kustomization-to-build.yaml").write_text(kyaml.dump(each))
            name, namespace = each["metadata"]["name"], each["metadata"]["namespace"]
            options = (f"--path={each['spec']['path']}", f"--kustomization-file={file}", "--strict-substitute")
            objects += kyaml.load_all(
                flux(source, "build", "kustomization", name, "-n", namespace, "--dry-run", *options)
            )
    return by_key(objects)


def as_stored(manifest):
    """Without Flux's own marks, and with `stringData` where the server puts it."""
    manifest = json.loads(json.dumps(manifest))
    labels = manifest["metadata"].get("labels", {})
    for name in FLUX_LABELS:
        labels.pop(name, None)
    if not labels:
        manifest["metadata"].pop("labels", None)
    for key, text in manifest.pop("stringData", {}).items():
        # To mask SOPS data, `flux build` writes `stringData` again without its quotes, so "" comes out as null.
        manifest.setdefault("data", {})[key] = base64.b64encode((text or "").encode()).decode()
    return manifest


def assert_same(built, expected):
    assert {key: mask_secret(as_stored(each)) for key, each in built.items()} == expected


def through_flux(folder, cluster="prod"):
    """Publish and export a project, check that Flux builds what Pilotage renders, and return both results."""
    run("publish", folder, cluster=cluster)
    result = export(folder, cluster=cluster)
    assert "differ" not in result.stderr
    built = built_by_flux(result.stdout, pull(result.stdout, folder.parent / f"pulled-{cluster}"))
    assert_same(built, rendered(folder, cluster=cluster))
    return specs(result.stdout), built
