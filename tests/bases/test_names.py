"""How a remote reference is read. Nothing here is fetched."""

import pytest

from pilotage.sources.bases.names import RemoteBase, is_base

HUB = "https://github.com/acme/app"


@pytest.mark.parametrize(
    ("text", "repository", "path", "ref"),
    [
        ("github.com/acme/app", HUB, ".", ""),
        ("github.com/acme/app/deploy/prod/?ref=v1", HUB, "deploy/prod", "v1"),
        ("GitHub.com:acme/app//deploy?version=v1", HUB, "deploy", "v1"),
        ("http://github.com/acme/app.git/deploy?version=v1&ref=v2&timeout=90s", f"{HUB}.git", "deploy", "v2"),
        ("git::https://git.example/acme/app/deploy", "https://git.example/acme/app", "deploy", ""),
        ("https://git.example:8443/a/b/c//d?ref=fix%2Fx", "https://git.example:8443/a/b/c", "d", "fix/x"),
        ("https://git.example/acme/acme.github.io/deploy", "https://git.example/acme/acme.github.io", "deploy", ""),
        ("https://org@azure.example/org/p/_git/app/deploy", "https://azure.example/org/p/_git/app", "deploy", ""),
        ("git@github.com:acme/app/deploy?ref=main", "git@github.com:acme/app", "deploy", "main"),
        ("git@github.com/acme/app", "git@github.com:acme/app", ".", ""),
        ("ssh://git@github.com:acme/app.git//deploy", "ssh://git@github.com/acme/app.git", "deploy", ""),
        ("ssh://git@git.example:2222/acme/app/deploy", "ssh://git@git.example:2222/acme/app", "deploy", ""),
        ("org-1@git.example:a/b/c.git/deploy", "org-1@git.example:a/b/c.git", "deploy", ""),
    ],
)
def test_a_git_url_is_split_as_kustomize_splits_it(text, repository, path, ref):
    base = RemoteBase.of(text)
    assert (base.repository, base.path, base.ref, "git" in base.kinds) == (repository, path, ref, True)
    assert is_base(base.name)
    base.origin.check()


@pytest.mark.parametrize("text", ["../base", "base", "file:///a/b.git", "git://host/a/b", "host.example/a/b", "a: b"])
def test_other_text_is_no_remote_base(text):
    assert RemoteBase.of(text) is None


@pytest.mark.parametrize(
    "text",
    ["https://me:hunter2@a.example/b/c.git//d", "https://a.example/b.yaml?token=hunter2", "hunter2@a.example:b/c"],
)
def test_what_is_shown_has_no_secret(text):
    base = RemoteBase.of(text)
    assert "hunter2" not in base.address + base.name + base.origin.ref_shown


def test_a_name_depends_on_the_place_and_not_on_its_spelling():
    texts = ["github.com/acme/app//a?ref=1", "https://me:pw@github.com/acme/app//a/?version=1&timeout=9"]
    others = ["github.com/acme/app//a?ref=2", "github.com/acme/app//b?ref=1", "github.com/other/app//a?ref=1"]
    assert len({RemoteBase.of(text).name for text in texts}) == 1
    assert len({RemoteBase.of(text).name for text in texts + others}) == 4
