"""Following a source, its webhook, its credential and previews, by the pages."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.plans import previewing
from apps.plans.models import Plan, Preview
from apps.projects.models import Credential, Project, Revision, Source
from pilotage.sources.archive import write_archive
from tests.support.following import project_file
from tests.support.projects import SHOP, cluster_files, tree_of


def test_a_private_repository_is_followed_once_it_has_a_credential(fleet, visit, admin, repo):
    commit = repo.commit(project_file() | SHOP, "Start the <b>shop")
    repo.require_token("hunter2")
    project = Project.objects.create(name="shop")

    source = visit(admin, "/projects/shop/follow/").submit("Follow", url=f" {repo.url} ")
    assert source.text("#status") == "Fetching"
    fleet.work()
    assert "Manage credentials" in visit(admin, source.path).text("#error")
    assert "The source of shop" in visit(admin, "/").text("#failing")

    fields = {"name": "git", "address": repo.url, "password": "hunter2", "projects": project.pk}
    assert "hunter2" not in visit(admin, "/projects/-/credentials/-/new/").submit("Add credential", **fields).source
    fleet.sweep()

    page = visit(admin, source.path)
    assert (page.text("#status"), page.html.b) == ("Following", None)
    assert f"{commit[:10]} In use Start the <b>shop" in page.text("#revisions")
    assert "credential" in page.text("#facts")


def test_a_followed_project_offers_no_edit_of_its_files(followed, visit, admin):
    paths = ["/projects/shop/", "/projects/shop/files/", "/projects/shop/files/kustodian.yaml", "/templates/shop/web/"]
    paths += ["/clusters/", "/clusters/staging/", "/clusters/staging/settings/", "/clusters/staging/instances/web/"]
    edits = {
        "Upload files",
        "New template",
        "New cluster",
        "New file",
        "Save file",
        "Remove…",
        "New instance",
        "Disable",
    }

    assert {button for path in paths for button in visit(admin, path).buttons} & {
        *edits,
        "Edit values",
        "Save",
    } == set()

    source = visit(admin, "/projects/shop/").html.select_one("#follows a")["href"]
    assert "Upload files" in visit(admin, f"{source}unfollow/").submit("Stop following").buttons


@pytest.mark.parametrize(
    ("type_", "fields", "stored"),
    [
        (
            "oci",
            {"artifact": "oci://127.0.0.1:9/a/b"},
            {"registry": "127.0.0.1:9", "repository": "a/b", "tag": "latest"},
        ),
        ("http", {"url": "http://127.0.0.1:9/a.zip"}, {"url": "http://127.0.0.1:9/a.zip", "headers": {}}),
    ],
)
def test_the_other_types_are_saved_and_shown_again(fleet, shop, visit, admin, type_, fields, stored):
    visit(admin, f"/projects/shop/follow/?type={type_}").submit("Follow", **fields)
    visit(admin, "/projects/shop/follow/").submit("Save source", ttl="1h")
    assert Source.objects.get().settings == {type_: stored, "ttl": "1h"}


def test_a_webhooks_secret_is_shown_once(followed, visit, admin):
    path = f"/projects/shop/sources/{followed.source()['id']}/"
    secret = visit(admin, path).submit("Set up a webhook").html.select_one("#secret")["value"]

    page = visit(admin, path)
    assert (secret, secret in page.source) == (Source.objects.get().webhook_secret, False)
    assert "Off." in page.submit("Turn off").text("#webhook")


def test_a_credentials_secrets_stay_unless_they_are_replaced_or_removed(fleet, visit, admin):
    secrets = {"password": "hunter2", "headers": {"X-Key": "hunter2"}}
    fleet.call("post", "credentials/", {"name": "git", "address": "git.example", **secrets})
    page = visit(admin, "/projects/-/credentials/git/")

    refused = page.submit("Save credential", address="other.example", headers="X-Key=swordfish")
    page.submit("Save credential", username="me", remove="headers")

    assert "Give them again" in refused.text()
    assert not any(word in page.source + refused.source for word in ("hunter2", "swordfish"))
    assert (Credential.objects.get().unlocked.password, Credential.objects.get().holds) == ("hunter2", ["password"])


def test_a_preview_shows_what_is_wrong_with_its_files(followed, visit, admin):
    form = visit(admin, "/projects/shop/previews/new/")
    assert "Either name a branch" in form.submit("Preview").text()

    archive = SimpleUploadedFile("a.tgz", write_archive(tree_of(SHOP | cluster_files("staging", "wbe")), "shop"))
    page = form.submit("Preview", archive=archive)
    previewing.start(Preview.objects.get().pk)

    assert "Unknown template 'wbe'" in visit(admin, page.path).text("#problems")
    assert "Failed Uploaded files" in visit(admin, "/projects/shop/previews/").text()


def test_a_plan_names_the_commit_that_is_new_to_its_cluster(stored_plan, shop, visit, admin):
    def origin(source, commit, subject):
        return {"source": source, "commit": commit, "version": commit, "subject": subject, "author": "", "url": ""}

    own = origin("", "a" * 40, "Start the shop")
    Revision.objects.update(origins=[own, origin("shared", "b" * 40, "Add web")])
    applied = stored_plan(status="applied")
    applied.cluster.history.create(instance="web", plan=applied)
    newer = shop.revisions.create(number=2, origins=[own, origin("shared", "c" * 40, "Harden web")])
    plan = stored_plan({})
    Plan.objects.filter(pk=plan.pk).update(revision=newer, planned_at=plan.created_at)

    page = visit(admin, f"/plans/{plan.pk}/")

    assert page.text("#commit") == "From templates of shared at cccccccccc · Harden web"
    assert "commit aaaaaaaaaa" in page.text("#timeline")
