import json

import pytest

from pilotage.importing.model import CannotImportError
from tests.importing.trees import Imported, config, deployment, keyed, ks, kustomization, release, run, source, write
from tests.support.web import Site


def image_of(objects, key="Deployment default/web"):
    return objects[key]["spec"]["template"]["spec"]["containers"][0]["image"]


def offered(imported):
    return {(each.subject, each.version, each.file) for each in imported.result.offers}


def test_only_a_version_that_reaches_a_cluster_is_offered():
    files = {
        "base/kustomization.yaml": kustomization("a.yaml"),
        "base/a.yaml": [deployment(), deployment("cache", "redis:7.2"), deployment("tool", "busybox:latest")],
        "overlays/dev/kustomization.yaml": kustomization("../../base", images=[{"name": "nginx", "newTag": "1.25.0"}]),
        "overlays/prod/kustomization.yaml": kustomization(
            "../../base", images=[{"name": "nginx", "newName": "example.com/nginx", "newTag": "1.24.0"}]
        ),
    }

    plain, taken = Imported(files), Imported(files, all_versions=True)

    assert offered(plain) == {
        ("nginx", "1.25.0", "overlays/dev/kustomization.yaml"),
        ("example.com/nginx", "1.24.0", "overlays/prod/kustomization.yaml"),
        ("redis", "7.2", "base/a.yaml"),
    }
    assert [each.key for each in taken.result.offers] == [each.key for each in plain.result.offers]
    assert all(taken.render(cluster) == plain.render(cluster) for cluster in ("dev", "prod"))
    bumped = taken.render("prod", shop={"nginx_version": "1.26.0", "redis_version": "7.10"})
    assert (image_of(bumped), image_of(bumped, "Deployment default/cache")) == (
        "example.com/nginx:1.26.0",
        "redis:7.10",
    )


def test_only_the_chosen_are_taken():
    files = {"a.yaml": [deployment(), deployment("cache", "redis:7.2")]}
    key = next(each.key for each in Imported(files).result.offers if each.subject == "redis")

    imported = Imported(files, versions=frozenset({key}), name="other")

    assert [each.name for each in imported.project.templates["other"].document.spec.versions] == ["redis_version"]
    with pytest.raises(CannotImportError, match="No image or chart is offered as 'nothing'"):
        Imported(files, versions=frozenset({"nothing"}))


@pytest.mark.slow
def test_taken_entries_follow_and_bump_images_and_charts(registry, tmp_path):
    image, patched, chart = (registry.new_image("1.0.0", "1.1.0", "2.0.0") for _ in range(3))
    index = {"apiVersion": "v1", "entries": {"db": [{"version": each} for each in ("1.0.0", "1.1.0", "2.0.0")]}}

    def from_index(name, version):
        spec = {"chart": "db", "version": version, "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
        return release(name, "flux-system", chart={"spec": spec})

    def rendered():
        return keyed(json.loads(run("render", tmp_path, "--cluster", "home", "--format", "json").stdout))

    with Site() as site:
        site.pages["/index.yaml"] = 200, index
        values = {"image": {"repository": image, "tag": "1.0.0"}}
        files = {
            "clusters/home/all.yaml": [
                source("HelmRepository", "charts", site.url),
                ks("web", images=[{"name": patched, "newTag": "1.0.0"}]),
            ],
            "apps/web/a.yaml": [deployment(image=f"{patched}:0.1.0"), config(script="${HOME} $$")],
            "apps/web/b.yaml": [
                from_index("exact", "1.0.0"),
                from_index("range", ">=1.0.0, <2.0.0"),
                source("OCIRepository", "chart", f"oci://{chart}", ref={"tag": "1.0.0"}),
                release("oci", "flux-system", chartRef={"kind": "OCIRepository", "name": "chart"}, values=values),
            ],
        }
        assert run("import", write(tmp_path, files), "--output", tmp_path, "--follow-all").exit_code == 0
        assert rendered() == Imported(files).render()

        done = run("versions", tmp_path, "--cluster", "home", "--json", "--write")

    assert [each["status"] for each in json.loads(done.stdout)] == ["outdated"] * 5, done.output
    after = rendered()
    assert image_of(after) == f"{patched}:2.0.0"
    assert after["HelmRelease flux-system/exact"]["spec"]["chart"]["spec"]["version"] == "2.0.0"
    assert after["HelmRelease flux-system/range"]["spec"]["chart"]["spec"]["version"] == "1.1.0"
    assert after["HelmRelease flux-system/oci"]["spec"]["values"]["image"]["tag"] == "2.0.0"
    assert after["OCIRepository flux-system/chart"]["spec"]["ref"] == {"tag": "2.0.0"}
    assert after["ConfigMap default/settings"]["data"] == {"script": "${HOME} $$"}
