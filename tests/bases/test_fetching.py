"""One base at a time, from real git and a web server."""

import re

import pytest

from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.sources.bases.names import RemoteBase
from pilotage.sources.bases.references import reach
from tests.bases.projects import config_map, library_files
from tests.render.rendering import tree
from tests.render.test_confinement import naming
from tests.sources.test_git_ssh import holding
from tests.support.sshd import running_sshd

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


def fetch(text, mark=""):
    return RemoteBase.of(text).origin.fetch(Access(), mark)


def cause(text):
    with pytest.raises(PilotageError) as caught:
        fetch(text)
    return str(caught.value)


def test_every_field_that_a_build_reads_is_followed():
    for kustomization in naming("https://127.0.0.1/a.yaml"):
        assert reach(tree({"app/kustomization.yaml": kustomization}), ["app"]).remote, kustomization
    for kustomization in naming("../a.yaml"):
        assert "a.yaml" in reach(tree({"app/kustomization.yaml": kustomization, "a.yaml": ""}), ["app"]).files


def test_only_what_the_base_reads_is_kept_and_the_rest_may_be_anything(library):
    odd = {"vendor": "1" * 40, "out.yaml": "/outside", "big.yaml": LFS_POINTER, "current": "deploy"}
    library.commit(odd, modes={"vendor": "160000", "out.yaml": "120000", "current": "120000"})

    kept = ["base/kustomization.yaml", "base/map.yaml", "prod/kustomization.yaml"]
    assert list(fetch(f"{library.url}//deploy/prod").tree) == [f"deploy/{path}" for path in kept]
    assert list(fetch(f"{library.url}//current/prod").tree) == [f"current/{path}" for path in kept]
    assert "'vendor' is a git submodule" in cause(f"{library.url}//vendor/deploy")
    assert "Git LFS" in cause(f"{library.url}//big.yaml")
    assert "leaves the repository" in cause(f"{library.url}//out.yaml")


def test_a_ref_is_resolved_as_git_does(library):
    first = library.head()
    library.tag("v1")
    branch = library.commit(library_files("branch"), branch="v1")
    head = library.commit(library_files("head"))

    expected = {"": head, "HEAD": head, "v1": first, "refs/heads/v1": branch, first: first, first[:8]: first}
    for ref, commit in expected.items():
        fetched = fetch(url := f"{library.url}//deploy/prod?ref={ref}")
        assert (fetched.commit, fetch(url, fetched.mark)) == (commit, None), ref


@pytest.mark.slow
def test_over_ssh_it_takes_the_stored_key_and_the_default_branch(library):
    with running_sshd() as sshd:
        origin = RemoteBase.of(f"{sshd.url(library)}//deploy/prod").origin
        assert origin.fetch(holding(sshd)).commit == library.head()


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("//deploy/prod?ref=nope", "has no branch or tag 'nope'"),
        ("//deploy/prod?ref=--upload-pack=x", "has no branch or tag"),
        ("//nope", "has no folder 'nope'"),
        ("//deploy", "has no kustomization.yaml in 'deploy'"),
        ("//../outside", "is not inside the repository"),
    ],
)
def test_a_wrong_place_gives_the_cause(library, rest, expected):
    assert expected in cause(library.url + rest)


def test_a_url_with_no_marker_is_a_file_or_else_a_repository(library, web):
    def forward(request):
        return 307, b"", {"Location": f"{library.url}/info/refs?service=git-upload-pack"}

    web.pages["/install/latest"] = 200, config_map("file").encode()
    web.pages["/acme/app/deploy/prod"] = 200, b"<!DOCTYPE html>", {"Content-Type": "text/html"}
    web.pages["/acme/app/info/refs"] = forward

    assert list(fetch(f"{web.url}/install/latest?namespace=a").tree) == ["latest"]
    assert list(fetch(f"{web.url}/install/latest?ref=main").tree) == ["latest"]
    assert fetch(f"{web.url}/acme/app/deploy/prod").commit == library.head()
    assert re.fullmatch("As a git repository: .*404.* As a file: .*404.*", cause(f"{web.url}/no/thing"))


def test_a_file_is_asked_for_again_by_its_tag_and_a_login_page_is_refused(web):
    def answer(request):
        return (304, b"") if request.headers.get("If-None-Match") == '"1"' else (200, b"a: b", {"ETag": '"1"'})

    web.pages |= {"/a.yaml": answer, "/private.yaml": (200, b"<html>Sign in")}

    assert fetch(f"{web.url}/a.yaml", fetch(f"{web.url}/a.yaml").mark) is None
    assert web.sent("If-None-Match") == [None, '"1"']
    assert "gave a web page" in cause(f"{web.url}/private.yaml")


def test_the_outbound_rules_hold(library, web, monkeypatch):
    monkeypatch.delenv("PILOTAGE_OUTBOUND_HOSTS")
    for text in (f"{library.url}//deploy/prod", f"{web.url}/a.yaml"):
        assert "PILOTAGE_OUTBOUND_HOSTS" in cause(text)
    assert library.requests == web.requests == []
