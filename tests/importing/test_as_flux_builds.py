"""Where a project's own rules of substitution differ from Flux's, the import makes up for it or says so."""

import pytest

from pilotage.project.exemption import EXEMPTION
from tests.importing.trees import Imported, config, deployment, flux_build, keyed, ks, thing, unowned, write

FILE = "clusters/home/apps.yaml"


def widget(**spec):
    return thing("Widget", "w", api="example.test/v1", spec=spec)


def exempt(part):
    manifest = config(part, a="${V}")
    manifest["metadata"][part] = {EXEMPTION: "disabled"}
    return manifest


def same_as_flux(folder, objects, values, **spec):
    web = ks("web", targetNamespace="shop", postBuild={"substitute": values}, **spec)
    files = {FILE: web, "apps/web/a.yaml": objects}
    imported = Imported(files)
    assert imported.render() == keyed(map(unowned, flux_build(write(folder / "tree", files), web)))
    return imported


@pytest.mark.parametrize("beside", [[], [exempt("labels"), exempt("annotations")]])
def test_common_metadata_is_not_substituted(tmp_path, beside):
    common = {"annotations": {"used": "${V}", "unused": "${W} $$ $a ${", "plain": "$1"}, "labels": {"a": "b"}}

    imported = same_as_flux(tmp_path, [config(a="v${V}"), *beside], {"V": "1.10", "W": "x"}, commonMetadata=common)

    assert imported.render()["ConfigMap shop/settings"]["metadata"]["annotations"] == common["annotations"]


def test_an_exemption_in_common_metadata_exempts_nothing():
    web = ks("web", commonMetadata={"labels": {EXEMPTION: "disabled"}}, postBuild={"substitute": {"V": "x"}})

    imported = Imported({FILE: web, "apps/web/a.yaml": config(a="${V}")})

    assert imported.render()["ConfigMap default/settings"]["data"] == {"a": "x"}
    assert "stops nothing in Flux" in imported.said(FILE)


def test_lists_and_maps_stay_so(tmp_path):
    app = deployment()
    app["spec"]["template"]["spec"]["containers"][0]["args"] = "${L}"
    objects = [app, widget(list="${L}", map="${M}", items=["${PAIR}"], default="${NONE:=[1]}", text="a${L}")]

    imported = same_as_flux(tmp_path, objects, {"L": "[a, b]", "M": "{a: 1}", "PAIR": "a: b"})

    assert imported.render()["Widget shop/w"]["spec"]["list"] == ["a", "b"]
    assert imported.listed == set()


def test_a_list_that_stays_text_is_listed_by_file():
    web = ks("web", postBuild={"substitute": {"L": "[a, b]", "START": "[a"}})

    imported = Imported({FILE: web, "apps/web/a.yaml": config(a="${L}"), "apps/web/w.yaml": widget(b="${START}, b]")})

    assert "list or a map of `data.a`" in imported.said("apps/web/a.yaml")
    assert "list or a map of `spec.b`" in imported.said("apps/web/w.yaml")
