import pytest

from apps.accounts.models import User
from tests.support.people import PASSWORD, make_user

NEW_PASSWORD = "another long phrase"


def test_a_new_user_sees_nothing_until_granted_a_role(api, admin, shop):
    assert api(admin).post("users/", {"username": "ci.bot"}).status_code == 201
    bot = api(User.objects.get(username="ci.bot"))
    assert bot.get("clusters/").json()["results"] == []

    body = {"user": "ci.bot", "role": "viewer", "environment": "test"}
    grant, again = (api(admin).post("grants/", body).json() for _ in range(2))

    assert bot.get("me/").json()["grants"] == [grant] == [again]
    assert bot.get("clusters/staging/").status_code == 200
    assert api(admin).delete(f"grants/{grant['id']}/").status_code == 204
    assert bot.get("clusters/staging/").status_code == 404
    assert not User.objects.get(username="ci.bot").has_usable_password()


@pytest.mark.parametrize(
    ("body", "status"),
    [({"username": "ADMIN"}, 409), ({"username": "a b"}, 400), ({"username": "new", "password": "short"}, 400)],
)
def test_a_bad_user_is_refused(api, admin, body, status):
    assert api(admin).post("users/", body).status_code == status
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    ("scope", "status"),
    [({"project": "shop", "environment": "test"}, 400), ({"project": "shpo"}, 404), ({"project": ""}, 400)],
)
def test_a_mistaken_scope_never_becomes_a_grant_for_everything(api, admin, viewer, shop, scope, status):
    assert api(admin).post("grants/", {"user": "viewer", "role": "admin", **scope}).status_code == status
    assert viewer.grants.count() == 1


def test_an_admin_sets_a_password_and_its_owner_changes_it(api, admin, viewer):
    api(admin).patch("users/viewer/", {"password": NEW_PASSWORD})

    assert api(viewer).put("me/password/", {"old_password": PASSWORD, "password": PASSWORD}).status_code == 400
    assert api(viewer).patch("users/viewer/", {"password": PASSWORD}).status_code == 403
    assert api(viewer).put("me/password/", {"old_password": NEW_PASSWORD, "password": PASSWORD}).status_code == 204
    assert User.objects.get(username="viewer").check_password(PASSWORD)


def test_others_see_only_themselves(api, admin, viewer):
    assert [each["username"] for each in api(viewer).get("users/").json()["results"]] == ["viewer"]
    assert [each["user"] for each in api(viewer).get("grants/").json()["results"]] == ["viewer"]


def test_the_last_admin_cannot_lock_everyone_out(api, admin, shop):
    make_user("owner", "admin", project=shop)
    make_user("former", "admin")
    api(admin).patch("users/former/", {"is_active": False})
    own_grant = f"grants/{admin.grants.get().pk}/"

    assert api(admin).delete(own_grant).json()["code"] == "last_admin"
    assert api(admin).patch("users/admin/", {"is_active": False}).json()["code"] == "last_admin"

    api(admin).patch("users/former/", {"is_active": True})
    assert api(admin).delete(own_grant).status_code == 204
