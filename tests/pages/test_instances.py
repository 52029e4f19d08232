import pytest

from apps.clusters.actions import set_override
from apps.clusters.models import Instance
from apps.clusters.values import resolved
from tests.support.projects import WEB, cluster_files, template_files

PAGE = "/clusters/staging/instances/web/"
SECRET = "marker-7f3a"


@pytest.fixture
def web(upload):
    own = {"password": SECRET, "greeting": " two\nlines\n"}
    upload(WEB | cluster_files("staging", {"name": "web", "values": own}, values={"replicas": "2"}))


def values(name="web"):
    return {name: value.text for name, value in resolved(Instance.objects.get(name=name)).variables.items()}


def test_each_value_shows_its_origin_and_a_secret_stays_hidden(visit, operator, web):
    set_override(operator, Instance.objects.get(), "password", f"new-{SECRET}")
    page = visit(operator, PAGE)
    assert sorted(page.texts(".value summary")) == [
        "greeting two lines Instance Change",
        "namespace default Template default Change",
        "password ******** Override Change",
        "replicas 2 Cluster Change",
    ]
    for path in (PAGE, f"{PAGE}edit/", "/templates/shop/web/", "/activity/"):
        assert SECRET not in visit(operator, path).source


def test_a_viewer_has_nothing_to_press(visit, viewer, web):
    assert visit(viewer, PAGE).buttons == []


def test_an_override_is_set_and_cleared_in_place(visit, operator, web):
    page = visit(operator, PAGE).submit("Override", within="#value-greeting", value="three\nmore\nlines")
    assert values()["greeting"] == "three\nmore\nlines"
    assert "Connect the cluster to plan it." in page.text()
    page.submit("Clear the override")
    assert values()["greeting"] == " two\nlines\n"


def test_a_refused_override_stays_open_with_what_was_typed(visit, operator, web):
    page = visit(operator, PAGE).submit("Override", within="#value-replicas", value="many")
    assert page.text("details[open] [role=alert]") == "The value of 'replicas' must be a number."
    assert page.html.select_one("details[open] input[name=value]")["value"] == "many"


def test_an_empty_field_does_not_wipe_a_secret(visit, operator, web):
    assert visit(operator, PAGE).submit("Override", within="#value-password").status == 400
    assert values()["password"] == SECRET


def test_an_edit_changes_only_what_was_edited(visit, operator, web):
    before = values()
    visit(operator, f"{PAGE}edit/").submit("Save instance", **{"value-replicas": "5"})
    assert values() == before | {"replicas": "5"}
    visit(operator, f"{PAGE}edit/").submit("Save instance", **{"value-replicas": "", "remove-password": "on"})
    assert values() == before | {"password": "unset"}


def test_an_edit_leaves_alone_what_someone_else_changed_meanwhile(visit, operator, web):
    opened = visit(operator, f"{PAGE}edit/")
    visit(operator, f"{PAGE}edit/").submit("Save instance", **{"value-greeting": "hi"})
    opened.submit("Save instance", **{"value-replicas": "5"})
    assert (values()["greeting"], values()["replicas"]) == ("hi", "5")


def test_the_form_for_a_new_instance_asks_for_what_has_no_default(visit, operator, upload):
    upload(template_files("blog", {"name": "greeting"}, {"name": "name", "default": "x"}) | cluster_files("staging"))
    page = visit(operator, "/clusters/staging/new-instance/?template=blog")
    assert [field["name"] for field in page.html.select("main [required]")] == ["name", "value-greeting"]
    assert page.submit("Add instance").status == 400
    page.submit("Add instance", name="news", **{"value-greeting": "007", "value-namespace": "press"})
    assert values("news") == {"greeting": "007", "name": "x", "namespace": "press"}


def test_a_new_instance_does_not_replace_one_of_its_name(visit, operator, web):
    page = visit(operator, "/clusters/staging/new-instance/?template=web").submit("Add instance")
    assert "already has an instance web" in page.text()


def test_an_instance_is_disabled_enabled_and_removed(visit, operator, web):
    disabled = visit(operator, PAGE).submit("Disable")
    assert Instance.objects.get().state == "disabled"
    disabled.submit("Enable")
    assert (Instance.objects.get().state, values()["password"]) == ("enabled", SECRET)
    assert "No instances yet" in visit(operator, f"{PAGE}remove/").submit("Remove instance").text()
