"""The manual's "From Vault to a workload", on the demo: mapped, injected, rotated, and then sealed away."""

import base64
import re

import pytest

pytestmark = pytest.mark.browser


def test_a_value_goes_from_vault_to_a_workload_and_its_rotation_restarts_only_that(page, expect, demo, vault):
    def click(role, name):
        page.get_by_role(role, name=name, exact=True).first.click()

    def field(section, label):
        return page.locator(f"#{section}").get_by_label(label, exact=True).last

    def pick(section, label, *options):
        field(section, label).click()
        for option in options:
            page.get_by_role("listbox").get_by_role("option", name=option).first.click()

    def apply():
        expect(page.locator(".change", has_text="Secret frontend/db")).to_be_attached()
        changed = page.locator(".change .object").all_inner_texts()
        click("button", "Approve and apply")
        expect(page.locator("#status")).to_have_text("Applied")
        value = demo.kubectl("staging", "-n", "frontend", "get", "secret", "db", "-o", "jsonpath={.data.password}")
        return changed, base64.b64decode(value)

    vault.put("shop", {"password": "first-value"})
    page.goto("/admin/secrets/connector/")
    page.get_by_role("link", name="Add connector").click()
    click("link", "Vault or OpenBao")
    for label, text in {"Name": "vault", "URL": vault.url, "Token": vault.token, "Read again every": "10"}.items():
        page.get_by_label(label, exact=True).fill(text)
    field("grants", "Project").select_option("demo")
    click("button", "Save and test")
    expect(page.get_by_text("The connector vault works.")).to_be_visible()

    page.goto("/admin/secrets/manager/add/")
    field("scope", "Project").select_option("demo")
    page.locator("[data-taken] a").click()
    for row in ("secret", "provider", "injection"):
        click("button", f"Add another {row}")
    field("secrets", "Connector").select_option("vault")
    pick("secrets", "Path", f"{vault.mount}/", "shop", "password")
    field("providers", "Secret's name").fill("db")
    field("providers", "Namespace").fill("frontend")
    pick("secrets", "Provider", "db")
    pick("injections", "Secret", "password")
    field("injections", "Instance").fill("web")
    click("button", "Save and preview")
    expect(page.locator(".preview h2")).to_contain_text(["Secret frontend/db"])
    page.goto("/clusters/staging/")
    click("button", "Plan")
    assert apply()[1] == b"first-value"

    vault.put("shop", {"password": "second-value"})

    page.goto("/clusters/staging/")
    # The rollout that gathers both clusters has the same title, after "2 clusters".
    page.get_by_role("link", name=re.compile("^password has a new value")).click()
    changed, value = apply()
    assert (sorted(changed), value) == (["Deployment frontend/web", "Secret frontend/db"], b"second-value")
    page.goto("/clusters/staging/instances/web/")
    vault.seal()
    page.goto("/")
    expect(page.locator("#failing .secret")).to_contain_text("vault: Vault is sealed.")
