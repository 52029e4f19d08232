"""Templates that a project takes from elsewhere."""

import io
from types import SimpleNamespace

import pytest

from pilotage.sources import limits
from pilotage.sources.archive import read_archive
from tests.support.following import git, project_file
from tests.support.projects import STAGING, cluster_files, post_files, template_files


def shared(greeting="hello", variable="greeting"):
    return template_files("web", {"name": variable, "default": greeting} if greeting else {"name": variable})


@pytest.fixture
def library(git_server):
    library = git_server.new_repo()
    library.commit(shared())
    return library


@pytest.fixture
def declared(library):
    return project_file({"name": "shared", "ttl": "1h", **git(library, "templates")})


def test_an_upload_fetches_them_and_leaves_them_out_of_its_own_files(fleet, upload, library, declared):
    upload(declared | STAGING)

    assert fleet.value("greeting") == ("hello", "default")
    assert [(each["source"], each["commit"]) for each in fleet.revision["origins"]] == [("shared", library.head())]
    exported = read_archive(io.BytesIO(fleet.call("get", "projects/shop/export/")))
    assert (
        list(exported) == [each["path"] for each in fleet.listed("projects/shop/files/")] == sorted(declared | STAGING)
    )


def test_a_change_there_becomes_a_revision_after_the_ttl(fleet, upload, library, declared):
    upload(declared | STAGING)
    library.commit(shared("hi"))

    fleet.sweep(minutes=59)
    fleet.call("patch", "clusters/staging/", {"region": "eu"})
    assert fleet.value("greeting") == ("hello", "default")
    fleet.sweep(minutes=2)

    assert fleet.value("greeting") == ("hi", "default")
    assert fleet.call("get", "clusters/staging/")["region"] == "eu"


def test_uploads_and_edits_do_not_need_a_source_that_is_known(fleet, upload, library, declared):
    upload(declared | STAGING)
    library.down = True

    upload(declared | STAGING | cluster_files("edge"))
    fleet.call("post", "clusters/edge/instances/", {"name": "web", "template": "web"})

    assert fleet.value("greeting", "edge") == ("hello", "default")


def test_one_that_cannot_be_fetched_is_the_only_error(fleet, upload, library, declared):
    upload(cluster_files("staging"))
    library.down = True

    (problem,) = post_files(fleet.client, "shop", declared | STAGING).json()["problems"]

    assert (problem["file"], problem["line"]) == ("kustodian.yaml", 7)
    assert problem["message"].startswith("The source 'shared' cannot be fetched.")
    assert (fleet.revision["number"], fleet.listed("sources/")) == (1, [])


def test_saving_the_project_file_adds_and_removes_sources(fleet, upload, declared):
    upload(cluster_files("staging"))

    def save(files):
        text = files["kustodian.yaml"]
        assert (
            fleet.client.put("projects/shop/files/kustodian.yaml", text, content_type="text/plain").status_code == 200
        )
        return [each["name"] for each in fleet.listed("templates/")], [
            each["name"] for each in fleet.listed("sources/")
        ]

    assert save(declared) == (["web"], ["shared"])
    assert (
        "comes from the source 'shared'" in fleet.call("delete", "projects/shop/templates/web/", status=400)["message"]
    )
    assert save(project_file()) == ([], [])


def test_a_change_that_does_not_fit_waits_until_the_project_does(fleet, upload, library, declared):
    upload(declared | STAGING)
    library.commit(shared("", "domain"))

    assert "missing a value for 'domain'" in fleet.refresh("shared")["error"]
    fleet.call("patch", "clusters/staging/", {"values": {"domain": "shop.example"}})
    fleet.sweep()

    assert (fleet.source("shared")["state"], fleet.value("domain")) == ("current", ("shop.example", "cluster"))


def test_a_broken_template_source_does_not_hold_back_the_projects_own_commits(fleet, repo, library, declared):
    repo.commit(declared | STAGING)
    fleet.follow(git(repo))
    library.commit({"templates/web/template.yaml": "kind: Template\n\tspec"})
    commit = repo.commit(cluster_files("staging", "web", values={"greeting": "hi"}))

    fleet.call("post", "projects/shop/refresh/")

    assert (fleet.source()["state"], fleet.source("shared")["state"]) == ("current", "failing")
    assert (fleet.revision["commit"], fleet.value("greeting")) == (commit, ("hi", "cluster"))
    assert ".kustodian/sources/shared/web/template.yaml, line 2" in fleet.source("shared")["error"]


def test_changes_that_need_each_other_are_taken_together(fleet, repo, library, declared):
    repo.commit(declared | STAGING)
    fleet.follow(git(repo))
    library.commit(dict.fromkeys(shared()) | template_files("site", {"name": "greeting", "default": "new"}))
    assert fleet.refresh("shared")["state"] == "failing"

    repo.commit(cluster_files("staging", {"name": "web", "template": "site"}))
    fleet.refresh()

    assert (fleet.value("greeting"), fleet.source("shared")["state"]) == (("new", "default"), "current")


def test_sources_have_one_limit_between_them(fleet, upload, library, monkeypatch):
    upload(cluster_files("staging"))
    monkeypatch.setattr("pilotage.project.gathering.limits", SimpleNamespace(**vars(limits) | {"MAX_FILES": 3}))
    files = project_file(*({"name": name, **git(library)} for name in "abc")) | STAGING

    problems = post_files(fleet.client, "shop", files).json()["problems"]

    assert ["Together, the template sources" in each["message"] for each in problems] == [True, True]


def test_one_that_is_pointed_elsewhere_as_it_fails_is_not_left_failing(fleet, repo, library):
    library.commit({}, branch="old")
    library.tag("v1")
    repo.commit(project_file({"name": "shared", **git(library, branch="old")}) | STAGING)
    fleet.follow(git(repo))
    library.git("branch", "-D", "old")
    repo.commit(project_file({"name": "shared", **git(library, tag="v1")}))

    fleet.call("post", "projects/shop/refresh/")

    assert (fleet.source("shared")["state"], fleet.source("shared")["ref"]) == ("current", "tag v1")
