"""A project that follows a source."""

import hashlib

import pytest
from django.db import connection

from apps.projects import syncing
from apps.projects.models import Project
from pilotage.sources.archive import write_archive
from tests.support.following import git, project_file
from tests.support.projects import SHOP, cluster_files, post_files, tree_of
from tests.support.web import Site

GREETED = cluster_files("staging", {"name": "web", "values": {"greeting": "hi"}}, environment="test")
BROKEN = cluster_files("staging", "wbe", environment="test")


def test_its_files_and_their_commit_are_taken(fleet, repo):
    commit = repo.commit({f"deploy/{path}": text for path, text in (project_file() | SHOP).items()}, "Start the shop")

    source = fleet.follow(git(repo, "deploy"))

    assert (source["state"], source["ttl"], source["error"]) == ("current", "5m", "")
    assert (source["in_use"]["commit"], source["in_use"]["subject"]) == (commit, "Start the shop")
    assert (fleet.revision["commit"], fleet.revision["message"]) == (commit, "Start the shop")
    assert [each["name"] for each in fleet.listed("clusters/")] == ["production", "staging"]


def test_a_commit_is_taken_after_the_ttl_and_not_before(followed, repo):
    commit = repo.commit(GREETED)

    followed.sweep(minutes=4)
    assert followed.value("greeting") == ("hello", "default")
    followed.sweep(minutes=2)

    assert followed.value("greeting") == ("hi", "instance")
    revisions = followed.listed(f"sources/{followed.source()['id']}/revisions/")
    assert (len(revisions), revisions[0]["commit"]) == (2, commit)


def test_an_unchanged_source_costs_one_request_and_makes_no_revision(followed, repo):
    before, repo.requests[:] = followed.source(), []

    after = followed.refresh()

    assert len(repo.requests) == 1
    assert after["succeeded_at"] > before["succeeded_at"]
    assert followed.revision["number"] == 1


def test_a_tag_is_fetched_once_and_again_only_when_it_is_saved(fleet, repo):
    repo.commit(project_file() | SHOP)
    repo.tag("v1")
    assert fleet.follow(git(repo, tag="v1"))["due_at"] is None
    repo.requests.clear()

    fleet.sweep(days=30)
    assert fleet.call("post", "projects/shop/refresh/", status=409)["code"] == "nothing_to_refresh"
    assert repo.requests == []

    moved = repo.commit(GREETED)
    repo.tag("v1")
    fleet.call("put", "projects/shop/source/", fleet.source()["settings"])
    assert fleet.revision["commit"] == moved


def test_a_project_in_a_folder_that_was_not_named_is_pointed_out(fleet, repo):
    repo.commit({f"deploy/{path}": text for path, text in (project_file() | SHOP).items()})
    assert "There is one in deploy" in fleet.follow(git(repo))["error"]


def test_a_commit_that_is_not_valid_changes_nothing_and_is_not_fetched_again(followed, repo):
    good = repo.head()
    repo.commit(BROKEN)

    source = followed.refresh()
    repo.requests.clear()
    followed.sweep(minutes=1)

    assert (source["state"], source["in_use"]["commit"], followed.revision["number"]) == ("failing", good, 1)
    assert "clusters/staging/cluster.yaml, line 9: Unknown template 'wbe'" in source["error"]
    assert [each["file"] for each in source["problems"]] == ["clusters/staging/cluster.yaml"]
    assert (len(repo.requests), followed.source()["state"]) == (1, "failing")

    repo.commit(GREETED)
    mended = followed.refresh()
    assert (mended["state"], mended["error"]) == ("current", source["error"])
    taken = [each["taken"] for each in followed.listed(f"sources/{source['id']}/revisions/")]
    assert taken == [True, False, True]
    verbs = [each["verb"] for each in followed.listed("activity/") if each["verb"].startswith("source.")]
    assert verbs == ["source.recovered", "source.failed", "source.set"]


def test_an_outage_keeps_the_last_good_state_and_is_retried_with_backoff(followed, repo):
    repo.down = True
    assert "unavailable (503)" in followed.refresh()["error"]
    followed.sweep(seconds=31)
    repo.requests.clear()
    repo.down = False

    followed.sweep(seconds=31)
    assert (repo.requests, followed.source()["state"]) == ([], "failing")
    followed.sweep(seconds=31)

    assert (followed.source()["state"], followed.revision["number"]) == ("current", 1)


def test_a_missing_ref_gets_its_cause(fleet, repo):
    repo.commit(project_file() | SHOP)
    source = fleet.follow(git(repo, branch="mian"))
    assert (source["state"], source["in_use"]) == ("failing", None)
    assert "mian" in source["error"]


def test_a_refresh_that_is_asked_for_during_another_is_not_lost(followed, repo):
    def push_meanwhile(request):
        repo.instead = None
        assert followed.client.post("projects/shop/refresh/").status_code == 202

    repo.instead, repo.requests[:] = push_meanwhile, []
    followed.refresh()

    assert len(repo.requests) == 2


def test_a_message_that_comes_twice_does_not_start_a_second_refresh(followed, repo):
    def deliver_again(request):
        repo.instead = None
        syncing.sync(Project.objects.get().pk)
        connection.close()

    repo.instead, repo.requests[:] = deliver_again, []
    followed.refresh()

    assert len(repo.requests) == 1


def test_a_dead_workers_refresh_is_taken_up_again(followed, repo):
    repo.commit(GREETED)
    followed.client.post("projects/shop/refresh/")
    followed._queued.clear()
    followed.sweep()
    assert followed.revision["number"] == 1

    Project.objects.update(holder="dead", claimed_until="2020-01-01T00:00Z")
    followed.sweep()
    syncing.sync(Project.objects.get().pk)

    assert followed.revision["number"] == 2


def test_its_files_are_read_only_and_its_overrides_survive(followed, repo):
    followed.call("put", "clusters/staging/instances/web/overrides/replicas/", {"value": "3"})
    refusals = [
        post_files(followed.client, "shop", SHOP),
        followed.client.put("projects/shop/files/notes.txt", b"x", content_type="text/plain"),
        followed.client.patch("clusters/staging/instances/web/", {"enabled": False}),
        followed.client.post("clusters/", {"project": "shop", "name": "new"}),
        followed.client.delete("clusters/staging/"),
    ]
    assert {(each.status_code, each.json()["code"]) for each in refusals} == {(409, "follows_source")}

    repo.commit(GREETED)
    followed.refresh()
    assert followed.value("replicas") == ("3", "override")

    followed.call("delete", "projects/shop/source/")
    followed.call("patch", "clusters/staging/instances/web/", {"enabled": False})
    assert (followed.revision["commit"], followed.value("greeting")) == ("", ("hi", "instance"))


def test_a_commit_cannot_move_a_cluster_to_another_environment(followed, repo):
    repo.commit(cluster_files("production", "web", environment="test"))
    followed.refresh()
    assert followed.call("get", "clusters/production/")["environment"] == "live"


def test_a_cluster_name_that_is_taken_can_be_bound(fleet, repo, upload):
    upload(SHOP, project="other")
    repo.commit(project_file() | SHOP)
    assert "staging=shop-staging" in fleet.follow(git(repo))["error"]

    fleet.call("put", "projects/shop/source/", git(repo) | {"bind": {"staging": "a", "production": "b", "gone": "c"}})

    assert [each["name"] for each in fleet.listed("clusters/?project=shop")] == ["a", "b"]


def test_an_archive_with_secret_headers_and_a_wrong_checksum(fleet):
    archive = write_archive(tree_of(SHOP), "shop")
    with Site() as site:
        site.pages["/shop.tgz"] = (200, archive, {})
        http = {"url": f"{site.url}/shop.tgz", "headers": {"X-Key": "hunter2"}}
        assert "checksum" in fleet.follow({"http": http | {"checksum": "0" * 64}})["error"]
        fleet.call("put", "projects/shop/source/", {"http": http | {"checksum": hashlib.sha256(archive).hexdigest()}})

    assert (fleet.source()["state"], site.sent("X-Key")) == ("current", ["hunter2", "hunter2"])
    assert not any(
        "hunter2" in fleet.client.get(path).text for path in ("sources/", "activity/", "projects/shop/revisions/")
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({}, "exactly one of git, http and oci"),
        ({"git": {"url": "http://127.0.0.1/a.git", "ref": {}}}, "exactly one of branch, tag and commit"),
        ({"git": {"url": "https://me:hunter2@127.0.0.1/a.git", "ref": {"branch": "main"}}}, "credential"),
        ({"git": {"url": "/srv/git/a.git", "ref": {"branch": "main"}}}, "https://"),
        ({"git": {"url": "https://git.example/a.git", "ref": {"branch": "main"}}}, "PILOTAGE_OUTBOUND_HOSTS"),
        ({"http": {"url": "http://127.0.0.1/a.zip"}, "ttl": "soon"}, "ttl: must be a number of minutes"),
        ({"http": {"url": "http://127.0.0.1/a.zip", "sum": "1"}}, "source.http.sum"),
    ],
)
def test_a_source_that_cannot_work_is_refused_and_makes_no_project(fleet, source, cause):
    message = fleet.call("post", "projects/", {"name": "shop", "source": source}, 400)["message"]
    assert cause in message
    assert "hunter2" not in message
    assert not Project.objects.exists()
