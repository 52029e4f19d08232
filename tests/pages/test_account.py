from tests.support.people import PASSWORD


def test_signing_in_leads_to_the_page_that_was_asked_for(visit, viewer):
    refused = visit(None, "/clusters/").submit("Sign in", username="viewer", password="wrong")
    assert "correct username and password" in refused.text()
    page = refused.submit("Sign in", password=PASSWORD)
    assert page.path == "/clusters/"
    assert page.submit("Sign out", within="header").path == "/accounts/login/"
    assert visit(None, "/").path == "/accounts/login/?next=%2F"


def test_a_refresh_after_the_session_ended_sends_the_whole_page_to_sign_in(client, db):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/plans/3/?action=delete"}
    response = client.get("/plans/3/changes/7/", headers=headers)
    assert response["HX-Redirect"] == "/accounts/login/?next=/plans/3/%3Faction%3Ddelete"


def test_a_token_is_shown_once_and_works_until_it_is_revoked(visit, client, viewer):
    plain = visit(viewer, "/accounts/tokens/new/").submit("Create token", name="ci").html.find(id="token")["value"]

    def status():
        return client.get("/api/v1/clusters/", headers={"Authorization": f"Bearer {plain}"}).status_code

    account = visit(viewer, "/accounts/")
    assert (status(), plain in account.source) == (200, False)
    assert "Viewer of everything" in account.text()
    visit(viewer, account.html.find("a", string="Revoke")["href"]).submit("Revoke token")
    assert status() == 401


def test_another_persons_token_is_not_found(visit, viewer, operator):
    visit(viewer, "/accounts/tokens/new/").submit("Create token", name="ci")
    assert visit(operator, f"/accounts/tokens/{viewer.tokens.get().pk}/revoke/").status == 404


def test_changing_the_password_takes_the_old_one_and_keeps_the_session(visit, viewer):
    new = {"new_password1": "a longer phrase", "new_password2": "a longer phrase"}
    page = visit(viewer, "/accounts/password/").submit("Change password", old_password="wrong", **new)
    assert "old password was entered incorrectly" in page.text()
    assert page.submit("Change password", old_password=PASSWORD, **new).path == "/accounts/"
    viewer.refresh_from_db()
    assert viewer.check_password("a longer phrase")
