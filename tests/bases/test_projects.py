"""Remote bases on the server: pinned in revisions, refreshed, and shown."""

import io
from contextlib import contextmanager

import pytest

from apps.projects.contents import tree_of
from apps.projects.models import Project
from pilotage.sources.archive import read_archive
from tests.bases.projects import KUSTOMIZATION, config_map, library_files, naming
from tests.pages.conftest import visit as visit
from tests.support.following import git, project_file
from tests.support.projects import cluster_files, post_files


@pytest.fixture
def url(library):
    return f"{library.url}//deploy/prod"


def bases(fleet):
    return fleet.listed("sources/?project=shop&base=true")


def pinned(revision):
    return [(each["address"], each["commit"]) for each in revision["origins"] if each["type"] == "base"]


def put(fleet, path, text):
    return fleet.client.put(path, text.encode(), content_type="application/octet-stream")


def test_an_upload_pins_and_shows_them_and_keeps_its_files_as_they_are(fleet, upload, library, url, web, visit, admin):
    web.pages["/a.yaml"] = 200, config_map("a").encode()
    files = naming(f"{url}?ref=main", f"{web.url}/a.yaml")
    upload(files)

    assert sorted(pinned(fleet.revision)) == sorted([(url, library.head()), (f"{web.url}/a.yaml", "")])
    shown = {each["address"]: each for each in bases(fleet)}
    assert (shown[url]["ref"], shown[url]["named_in"], shown[url]["state"]) == ("ref main", KUSTOMIZATION, "current")
    assert shown[f"{web.url}/a.yaml"]["in_use"]["version"].startswith("sha256:")
    exported = read_archive(io.BytesIO(fleet.call("get", "projects/shop/export/")))
    assert {path: text.decode() for path, text in exported.items() if path != "kustodian.yaml"} == files
    for page in ("sources/", "revisions/", f"sources/{shown[url]['id']}/"):
        assert url in (text := visit(admin, f"/projects/shop/{page}").text())
        assert library.head()[:10] in text


def test_a_moving_ref_makes_a_revision_and_a_commit_never_does(fleet, upload, library, url):
    first = library.head()
    upload(naming(url, f"{library.url}//deploy/base?ref={first}"))
    second = library.commit(library_files("hi"))

    upload(naming(url, f"{library.url}//deploy/base?ref={first}"))
    fleet.sweep(minutes=59)
    assert fleet.revision["number"] == 1
    fleet.sweep(minutes=2)

    assert dict(pinned(fleet.revision)) == {url: second, f"{library.url}//deploy/base": first}
    assert fleet.revision["message"] == f"{url} at {second[:10]}"


def test_a_failed_fetch_changes_nothing(fleet, upload, library, url):
    upload(naming(url))
    before = fleet.revision

    (problem,) = post_files(fleet.client, "shop", naming(f"{url}?ref=gone")).json()["problems"]
    assert (problem["file"], "has no branch or tag 'gone'" in problem["message"]) == (KUSTOMIZATION, True)
    library.commit({"deploy/base/kustomization.yaml": f"resources: ['{library.url}//gone']"})
    fleet.call("post", "projects/shop/refresh/", status=202)

    (base,) = bases(fleet)
    assert (base["state"], fleet.revision) == ("failing", before)
    assert "deploy/base/kustomization.yaml, line 1" in base["error"]
    assert "has no folder 'gone'" in base["error"]
    library.commit(library_files("mended"))
    fleet.sweep(minutes=1)
    assert (bases(fleet)[0]["state"], pinned(fleet.revision)) == ("current", [(url, library.head())])


def test_a_followed_commit_brings_and_drops_them(fleet, repo, library, url):
    repo.commit(project_file() | naming(url))
    fleet.follow(git(repo))
    assert (fleet.revision["commit"], pinned(fleet.revision)) == (repo.head(), [(url, library.head())])

    repo.commit(naming("objects.yaml"))
    fleet.refresh()
    assert (pinned(fleet.revision), bases(fleet)) == ([], [])
    assert not tree_of(Project.objects.get().revision).is_folder(".kustodian")


def test_an_edit_fetches_a_new_one_and_needs_no_network_for_a_known_one(fleet, upload, library, url):
    upload(naming())
    path = f"projects/shop/files/{KUSTOMIZATION}"

    assert "cannot be fetched" in put(fleet, path, f"resources: ['{url}?ref=gone']").json()["problems"][0]["message"]
    assert pinned(put(fleet, path, f"resources: ['{url}']").json()) == [(url, library.head())]
    library.down = True
    assert pinned(put(fleet, path, f"namePrefix: a-\nresources: ['{url}']").json()) == [(url, library.head())]
    fleet.call("post", "clusters/staging/instances/", {"name": "again", "template": "web"})
    assert pinned(fleet.revision) == [(url, library.head())]
    assert (pinned(put(fleet, path, "resources: []").json()), bases(fleet)) == ([], [])


def test_one_that_no_cluster_needs_is_a_warning_and_is_fetched_when_it_can_be(fleet, upload, library, url):
    library.down = True
    upload(naming(url) | cluster_files("staging"))
    fleet.sweep()
    assert ("cannot be fetched" in fleet.revision["warnings"][0]["message"], bases(fleet)[0]["state"]) == (
        True,
        "failing",
    )

    library.down = False
    fleet.sweep(minutes=1)

    assert (fleet.revision["warnings"], pinned(fleet.revision)) == ([], [(url, library.head())])


@pytest.fixture
def unaware(monkeypatch):
    """While it is open, revisions are stored as they were before bases were fetched."""

    @contextmanager
    def storing():
        with monkeypatch.context() as patch:
            patch.setattr("apps.projects.gathering.with_bases", lambda files, *_: (files, {}))
            yield

    return storing


def test_one_that_was_missing_before_holds_no_edit_back(fleet, upload, library, url, unaware):
    with unaware():
        upload(naming(url))

    saved = put(fleet, "projects/shop/files/README.md", "Hello")

    assert (saved.status_code, library.requests) == (200, [])
    assert "left to a worker" in saved.json()["warnings"][0]["message"]
    assert put(fleet, f"projects/shop/files/{KUSTOMIZATION}", f"resources: ['{url}?ref=gone']").status_code == 400
    fleet.sweep()
    assert (fleet.revision["warnings"], pinned(fleet.revision)) == ([], [(url, library.head())])


def test_nor_a_commit_even_by_way_of_another_base(fleet, repo, library, url, unaware):
    library.commit({"deploy/base/kustomization.yaml": f"resources: ['{library.url}//gone']"})
    repo.commit(project_file() | naming(url))
    with unaware():
        fleet.follow(git(repo))

    for text in ("One", "Two"):
        repo.commit({"README.md": text})
        fleet.refresh()
        assert fleet.revision["commit"] == repo.head()
        assert "has no folder 'gone'" in fleet.revision["warnings"][0]["message"]


def test_nor_a_hotfix_or_an_upload(fleet, upload, url, unaware):
    with unaware():
        upload(files := naming(f"{url}?ref=gone"))
    fleet.call("put", "clusters/staging/pin/", {"revision": 1})

    assert put(fleet, "clusters/staging/hotfix/README.md", "Hello").status_code == 200
    upload(files | {"NOTES.md": "Hello"})
    assert "cannot be fetched" in fleet.revision["warnings"][0]["message"]


def test_a_hotfix_keeps_the_old_pins_and_may_add_one(fleet, upload, library, url):
    first = library.head()
    upload(naming(url))
    fleet.call("put", "clusters/staging/pin/", {"revision": 1})
    second = library.commit(library_files("hi"))
    fleet.sweep(hours=2)

    other = f"{library.url}//deploy/base"
    saved = put(fleet, f"clusters/staging/hotfix/{KUSTOMIZATION}", f"resources: ['{url}', '{other}']")

    assert (saved.status_code, fleet.revision["hotfix_of"]) == (200, 1)
    assert dict(pinned(fleet.revision)) == {url: first, other: second}


def test_a_private_one_takes_the_projects_credential(fleet, upload, library, url):
    library.require_token("hunter2")
    upload(naming())
    assert "is private" in post_files(fleet.client, "shop", naming(url)).text

    fleet.call(
        "post", "credentials/", {"name": "git", "address": library.url, "password": "hunter2", "projects": ["shop"]}
    )

    upload(naming(url))


def test_a_secret_in_a_url_is_used_and_never_shown(fleet, upload, library, url, web, visit, admin, caplog):
    web.pages["/a.yaml"] = lambda request: (200, b"") if request.query == {"token": "hunter2"} else (403, b"")
    library.require_token("hunter2@1")
    files = naming(url.replace("://", "://me:hunter2%401@"), f"{web.url}/a.yaml?token=hunter2")
    upload(files)
    library.require_token("other")
    web.fail(403)
    fleet.sweep(hours=2)

    assert [each["state"] for each in bases(fleet)] == ["failing"] * 2
    refused = post_files(fleet.client, "shop", naming(url.replace("://", "://me:hunter2@") + "?ref=main"))
    assert "did not accept the credential in the URL" in refused.text
    pages = ["/", "/activity/", "/projects/shop/sources/", "/projects/shop/revisions/"]
    pages += [f"/projects/shop/sources/{each['id']}/" for each in bases(fleet)]
    texts = [fleet.client.get(path).text for path in ("sources/", "projects/shop/revisions/", "activity/")]
    assert "hunter2" not in "".join([*texts, *(visit(admin, page).source for page in pages), refused.text, caplog.text])

    library.require_token("new")
    upload(naming(url.replace("://", "://me:new@")))
    fleet.sweep(hours=2)
    assert [each["state"] for each in bases(fleet)] == ["current"]
