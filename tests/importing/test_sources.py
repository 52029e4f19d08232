"""What a Flux source does to the files that are read through it, and the limits on other repositories."""

import time

import pytest

from pilotage import kyaml
from pilotage.importing.flux.ignoring import SourceIgnore
from pilotage.importing.importer import import_tree
from pilotage.importing.model import CannotImportError, Choices
from pilotage.sources import limits
from tests.importing.trees import CACHE, Imported, config, ks, kustomization, source, thing, tree

URL = "https://example.invalid/shop.git"
APP = {"apps/web/a.yaml": config("a"), "apps/web/b.yaml": config("b")}
FILE = "clusters/home/apps.yaml"
FAR = {"sourceRef": {"kind": "GitRepository", "name": "far"}}


def sync(cluster):
    return f"clusters/{cluster}/flux-system/gotk-sync.yaml"


def bootstrapped(cluster, top="", **spec):
    own = source("GitRepository", "flux-system", URL, **{"ref": {"branch": "main"}} | spec)
    root = ks("flux-system", f"./{top}clusters/{cluster}")
    return {top + sync(cluster): [own, root], f"{top}clusters/{cluster}/apps.yaml": ks("web")}


def names(imported, cluster=None):
    return {each["metadata"]["name"] for each in imported.render(cluster).values()}


def test_a_sources_ignore_holds_for_its_cluster_and_beats_the_file():
    files = bootstrapped("prod") | bootstrapped("home", ignore="/apps/web/b.yaml\n!c.yaml\nold.yaml")
    files |= {".sourceignore": "c.yaml", "apps/web/c.yaml": config("c"), "clusters/home/old.yaml": config("old")}

    imported = Imported(APP | files)

    assert (names(imported, "home"), names(imported, "prod")) == ({"a", "c"}, {"a", "b"})
    assert "Flux reads" not in imported.said(sync("home"))


def test_an_ignored_file_that_a_kustomization_names_is_listed():
    files = APP | bootstrapped("home", ignore="b.yaml") | {"apps/web/kustomization.yaml": kustomization("b.yaml")}

    assert "built with apps/web/b.yaml, which Flux leaves out" in Imported(files).said(FILE)


def test_an_artifact_is_made_without_ignored_files():
    spec = {
        "sources": [{"alias": "all", "kind": "GitRepository", "name": "flux-system"}],
        "artifacts": [{"name": "web", "copy": [{"from": "@all/apps/web/**", "to": "@artifact/"}]}],
    }
    generator = thing("ArtifactGenerator", "made", "flux-system", "source.extensions.fluxcd.io/v1beta1", spec=spec)
    web = ks("web", "./", sourceRef={"kind": "ExternalArtifact", "name": "web"})

    imported = Imported(APP | bootstrapped("home", ignore="/*\n!/clusters\n!a.yaml") | {FILE: [generator, web]})

    assert names(imported) == {"a", "made"}


@pytest.mark.parametrize(
    ("rules", "ignored"),
    [
        ("/*\n!/a/", {"c.yaml"}),
        ("a/*", {"a/b/c.yaml", "a/d.yaml"}),
        ("b/\n# c.yaml", {"a/b/c.yaml"}),
        ("a\n!d.yaml", {"a/b/c.yaml"}),
        ("!\n/\n[z-a]\nx\\\n[[:alpha:]]x\n/c.*", {"c.yaml"}),
    ],
)
def test_the_last_rule_that_fits_decides(rules, ignored):
    assert set(filter(SourceIgnore(tree({}), ".", rules).ignores, ["a/b/c.yaml", "a/d.yaml", "c.yaml"])) == ignored


def test_a_pattern_that_would_backtrack_is_quick():
    assert not SourceIgnore(tree({}), ".", "*a" * 30 + "b").ignores("a" * 200)


def test_clusters_on_different_branches_are_listed():
    imported = Imported(APP | bootstrapped("prod") | bootstrapped("staging", ref={"branch": "staging"}))

    assert "at `branch: main`, and elsewhere `branch: staging`" in imported.said(sync("prod"))
    assert "at `branch: staging`, and elsewhere `branch: main`" in imported.said(sync("staging"))


def test_so_are_those_of_the_flux_operator():
    files = {}
    for name in ("main", "staging"):
        spec = {"sync": {"url": URL, "ref": f"refs/heads/{name}", "path": f"clusters/{name}"}}
        spec["kustomize"] = {"patches": [{"target": {"kind": "GitRepository"}, "patch": "[]"}]}
        operator = thing("FluxInstance", "flux", "flux-system", "fluxcd.controlplane.io/v1", spec=spec)
        files[f"clusters/{name}/flux.yaml"] = [operator, ks("web")]

    said = Imported(APP | files).said("clusters/main/flux.yaml")

    assert "elsewhere `branch: staging`" in said
    assert "patches its source" in said


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"include": [{"repository": {"name": "far"}}]}, "`include`"),
        ({"recurseSubmodules": True}, "no submodule"),
        ({"ref": {"tag": "v1"}}, "at `tag: v1`"),
    ],
)
def test_what_the_tree_cannot_show_is_listed(spec, said):
    assert said in Imported(APP | bootstrapped("home", **spec)).said(sync("home"))


@pytest.mark.parametrize("files", [{}, bootstrapped("home")])
def test_a_source_that_is_taken_for_this_repository_is_listed(files):
    assert "far, which is taken for this repository" in Imported(APP | files | {FILE: ks("web", **FAR)}).said(FILE)


def test_two_bootstrapped_folders_of_one_name_are_two_clusters():
    imported = Imported(APP | bootstrapped("prod", "eu/") | bootstrapped("prod", "us/"))

    assert imported.instances == {"eu-prod": ["web"], "us-prod": ["web"]}


@pytest.mark.parametrize("extra", [{}, {"kustomization.yaml": kustomization("a.yaml")}])
def test_so_are_two_folders_whose_names_are_written_alike(extra):
    files = {"a.yaml": config(), **extra}

    imported = Imported({f"clusters/{name}/{path}": each for name in ("a b", "a-b") for path, each in files.items()})

    assert imported.instances.keys() == {"a-b", "a-b-2"}


@pytest.mark.parametrize(
    ("kind", "url", "kept"),
    [
        ("Git", "ssh://git:hunter2@example.invalid:2222/r.git", "ssh://git@example.invalid:2222/r.git"),
        ("Git", "ssh://git:a/?@hunter2@example.invalid/r.git", "ssh://git@example.invalid/r.git"),
        ("Git", "https://example.invalid/r.git?token=a@hunter2", "https://example.invalid/r.git"),
        ("Git", "https://hunter2@example.invalid/r.git#hunter2", "https://example.invalid/r.git"),
        ("OCI", "oci://me:hunter2@example.invalid/r?token=hunter2", "registry: example.invalid"),
    ],
)
def test_no_credential_is_copied_from_an_address(kind, url, kept):
    far = [source(f"{kind}Repository", "far", url), ks("far", sourceRef={"kind": f"{kind}Repository", "name": "far"})]

    result = import_tree(tree(APP | {FILE: [ks("web"), *far]}), Choices(), CACHE)

    assert f"{kept}\n" in result.added["kustodian.yaml"].decode()
    assert "hunter2" not in str([result.added, result.omissions])
    assert "a password or a query" in str(result.omissions)


def with_bases(fetch):
    urls = {app: [f"https://example.invalid/{app}/{each}.yaml" for each in range(2)] for app in "ab"}
    files = {f"apps/{app}/kustomization.yaml": kustomization(*each) for app, each in urls.items()}
    return import_tree(tree(files), Choices(), CACHE, fetch)


@pytest.fixture
def fetch():
    def get(base):
        get.asked.append(base)
        time.sleep(0.02)
        return tree({base.file_name: kyaml.dump(config(f"n{len(get.asked)}"))})

    get.asked = []
    return get


@pytest.mark.parametrize(
    ("limit", "is_offline"), [("MAX_BASES", False), ("MAX_BASES", True), ("MAX_TREE_BYTES", False)]
)
def test_the_limits_on_bases_are_for_the_whole_import(monkeypatch, fetch, limit, is_offline):
    monkeypatch.setattr(limits, limit, 2 if limit == "MAX_BASES" else 2 * len(kyaml.dump(config("n1"))))

    with pytest.raises(CannotImportError, match=r"apps/b/kustomization\.yaml: .*remote bases"):
        with_bases(None if is_offline else fetch)

    assert len(fetch.asked) < 4


def test_so_is_the_deadline(monkeypatch, fetch):
    monkeypatch.setattr(limits, "MAX_GATHERING_SECONDS", 0.01)

    result = with_bases(fetch)

    assert len(fetch.asked) <= 1
    assert str(result.omissions).count("took over") >= 3


def test_only_a_projects_own_documents_are_taken_for_ours():
    ours = "apiVersion: kustodian.io/v1\nkind: Profile\nmetadata: {name: a}\n"
    embedding = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    apiVersion: kustodian.io/v1\n"

    imported = Imported({"a.yaml": embedding, "b.yaml": f"{ours}---\n{kyaml.dump(config('b'))}"})

    assert names(imported) == {"a", "b"}
