from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.clusters.models import Cluster
from apps.projects.actions import put_file
from apps.projects.contents import tree_of as stored_tree
from apps.projects.models import Project
from pilotage.sources.archive import read_archive, write_archive
from pilotage.sources.tree import Tree
from tests.support.projects import CONFIG_MAP, SHOP, cluster_files, tree_of

OBJECTS = "templates/web/app/objects.yaml"


def archive(files):
    return SimpleUploadedFile("shop.tar.gz", write_archive(tree_of(files), "shop"))


def files_of(name="shop"):
    return stored_tree(Project.objects.get(name=name).revision)


def test_a_project_is_created_uploaded_and_exported(visit, admin):
    assert visit(admin, "/projects/-/new/").submit("Create project", name="shop").path == "/projects/shop/"
    page = visit(admin, "/projects/shop/upload/").submit("Upload", archive=archive(SHOP))
    assert page.texts("td:first-child > a") == ["web", "production", "staging"]
    exported = page.client.get("/projects/shop/revisions/1/export/")
    assert dict(read_archive(BytesIO(exported.getvalue()))) == dict(tree_of(SHOP))


def test_a_broken_upload_lists_every_problem_and_changes_nothing(visit, operator, shop):
    broken = SHOP | cluster_files("staging", "wbe") | cluster_files("production", "absent")
    page = visit(operator, "/projects/shop/upload/").submit("Upload", archive=archive(broken))
    assert page.status == 400
    assert page.texts(".problems li > div > code") == [
        "clusters/production/cluster.yaml:8",
        "clusters/staging/cluster.yaml:8",
    ]
    assert "New template" not in page.text()
    assert Project.objects.get().revision == shop.revision


def test_an_upload_of_plain_manifests_points_to_new_template(visit, operator, shop):
    manifests = SimpleUploadedFile("app.tar.gz", write_archive(Tree({"app.yaml": CONFIG_MAP.encode()}), "app"))
    page = visit(operator, "/projects/shop/upload/").submit("Upload", archive=manifests)
    assert (page.status, "add them with New template" in page.text("[role=alert]")) == (400, True)


def test_what_is_not_an_archive_is_refused(visit, operator, shop):
    page = visit(operator, "/projects/shop/upload/").submit("Upload", archive=SimpleUploadedFile("a.zip", b"text"))
    assert (page.status, "archive" in page.text("[role=alert]")) == (400, True)


def test_a_taken_cluster_name_comes_with_an_offer(visit, admin, shop):
    visit(admin, "/projects/-/new/").submit("Create project", name="blog")
    offer = visit(admin, "/projects/blog/upload/").submit("Upload", archive=archive(SHOP))
    assert offer.text("textarea") == "production=blog-production staging=blog-staging"
    offer.submit("Upload", archive=archive(SHOP))
    assert [each.name for each in Cluster.objects.filter(project__name="blog")] == ["blog-production", "blog-staging"]


def test_an_edited_file_keeps_its_own_line_ends(visit, operator, shop):
    put_file(operator, shop, "notes.txt", b"one\r\n")
    visit(operator, f"/projects/shop/files/{OBJECTS}").submit("Save file", content=f"\n# café\n{CONFIG_MAP}")
    visit(operator, "/projects/shop/files/notes.txt").submit("Save file", content="one\ntwo\n")
    assert files_of()[OBJECTS] == f"\n# café\n{CONFIG_MAP}".encode()
    assert files_of()["notes.txt"] == b"one\r\ntwo\r\n"


def test_saving_a_file_untouched_makes_no_revision(visit, operator, shop):
    put_file(operator, shop, "notes.txt", b"\xef\xbb\xbf\n one\r\ntwo\n")
    visit(operator, "/projects/shop/files/notes.txt").submit("Save file")
    assert shop.revisions.count() == 2


def test_a_refused_edit_keeps_what_was_typed(visit, operator, shop):
    page = visit(operator, "/projects/shop/files/kustodian.yaml").submit("Save file", content="kind: [")
    assert (page.status, page.text("textarea")) == (400, "kind: [")
    assert page.text(".problems code").startswith("kustodian.yaml:")


def test_an_edit_does_not_silently_undo_another(visit, operator, shop):
    put_file(operator, shop, "notes.txt", b"first")
    opened = visit(operator, "/projects/shop/files/notes.txt")
    put_file(operator, shop, "notes.txt", b"second")
    warned = opened.submit("Save file", content="third")
    assert ("changed since you opened it" in warned.text(), files_of()["notes.txt"]) == (True, b"second")
    warned.submit("Save file")
    assert files_of()["notes.txt"] == b"third"


def test_files_are_added_and_removed_but_never_overwritten_by_adding(visit, operator, shop):
    visit(operator, "/projects/shop/new-file/").submit("Add file", path="docs/a b.md", content="one\n")
    again = visit(operator, "/projects/shop/new-file/").submit("Add file", path="docs/a b.md", content="two\n")
    assert (again.status, files_of()["docs/a b.md"]) == (400, b"one\n")
    visit(operator, "/projects/shop/remove-file/docs/a%20b.md").submit("Remove file")
    assert "docs/a b.md" not in files_of()


def test_a_binary_file_has_no_editor(visit, operator, shop):
    put_file(operator, shop, "logo.png", b"\x89PNG\xff")
    page = visit(operator, "/projects/shop/files/logo.png")
    assert (page.status, page.html.textarea) == (200, None)


def test_a_template_is_made_replaced_and_removed(visit, operator, shop):
    page = visit(operator, "/projects/shop/new-template/")
    assert "Either paste" in page.submit("Add template", name="blog").text()
    made = page.submit("Add template", name="blog", pasted=CONFIG_MAP, defaults="greeting = hi\n")
    assert made.path == "/templates/shop/blog/"
    assert "greeting hi generic" in made.text()

    upload = SimpleUploadedFile("map.yaml", b"\xef\xbb\xbf" + CONFIG_MAP.replace("greeting", "title").encode())
    replaced = visit(operator, f"{made.path}replace/").submit("Replace manifests", uploaded=[upload])
    assert "title Required generic" in replaced.text()
    visit(operator, f"{made.path}remove/").submit("Remove template")
    assert [template.name for template in shop.templates.all()] == ["web"]


def test_a_refused_removal_shows_the_reason(visit, operator, shop):
    page = visit(operator, "/templates/shop/web/remove/").submit("Remove template")
    assert page.text("form [role=alert]").startswith("The template 'web' is in use: web on production")


def test_a_project_is_deleted(visit, admin, shop):
    assert visit(admin, "/projects/shop/delete/").submit("Delete project").path == "/projects/"
    assert not Project.objects.exists()
