"""The demo as the README tells it, and how its live pages treat a reader."""

import json
import re

import pytest

pytestmark = pytest.mark.browser


def open_first_plan(page, cluster):
    page.locator("#waiting").get_by_role("link", name="2 clusters · ").click()
    page.locator(".chip", has_text=cluster).click()


def test_a_first_plan_is_read_and_applied_and_a_changed_value_plans_exactly_that(page, expect, demo):
    open_first_plan(page, "staging")
    expect(page.locator("#status")).to_have_text("Needs approval")
    expect(page.locator(".line.added", has_text="image: nginx:")).to_be_visible()
    secrets = page.locator(".change", has_text="Secret backend/").locator(".diff")
    expect(secrets).to_contain_text(["SESSION_KEY: '********'", "password: '********'"])

    page.get_by_role("button", name="Approve and apply").click()
    expect(page.locator("#status")).to_have_text("Applying")
    first = page.locator(".change").first
    first.locator("summary").click()
    page.evaluate("scrollTo(0, 600)")
    reading = page.locator(".change").nth(5)
    place = reading.bounding_box()["y"]
    expect(page.locator("#status")).to_have_text("Applied")
    expect(first).not_to_have_attribute("open", "")
    assert reading.bounding_box()["y"] == pytest.approx(place, abs=2)

    steps = page.locator("#steps li")
    order = ["Namespaces and CRDs", "secret.backend.api-keys/secret", "database/postgres"]
    order += ["api/migrate", "api/app", "web/app"]
    expect(steps).to_have_text([re.compile(rf"{name}\s+Done") for name in order])
    workloads = json.loads(demo.kubectl("staging", "get", "statefulsets,jobs,deployments", "-A", "-o", "json"))["items"]
    workloads.sort(key=lambda each: each["metadata"]["creationTimestamp"])
    assert [each["kind"] for each in workloads] == ["StatefulSet", "Job", "Deployment", "Deployment"]

    page.get_by_role("link", name="Go to the cluster").click()
    expect(page.locator("#states .state")).to_have_text(["Nothing pending", "No drift", "Healthy"])

    page.locator("#instances").get_by_role("link", name="web").first.click()
    page.locator("#value-nginx_version summary").click()
    page.get_by_label("New value of nginx_version").fill("1.27.4")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Needs approval")
    expect(page.locator(".headline")).to_contain_text("1.27.3 → 1.27.4")
    expect(page.locator(".change .object")).to_have_text(["Deployment frontend/web"])
    expect(page.locator(".line.removed code")).to_have_text([re.compile(r"image: nginx:1\.27\.3")])
    expect(page.locator(".line.added code")).to_have_text([re.compile(r"image: nginx:1\.27\.4")])
    expect(page.locator(".remarks")).to_contain_text("Its pods will restart.")


def test_a_refresh_keeps_what_is_being_typed(page, expect, demo):
    page.goto("/clusters/production/instances/web/")
    page.locator("#value-domain summary").click()
    field = page.get_by_label("New value of domain")
    field.fill("half typed")
    with demo.api() as api:
        api.call("PUT", "clusters/production/instances/web/overrides/cache_seconds/", json={"value": "61"})
    expect(page.locator("#value-cache_seconds summary")).to_contain_text("61")
    expect(field).to_be_focused()
    expect(field).to_have_value("half typed")


def test_a_list_is_searched_from_the_keyboard_and_the_url_follows(page, expect):
    page.goto("/clusters/")
    page.keyboard.press("/")
    page.keyboard.type("prod")
    expect(page).to_have_url("/clusters/?q=prod")
    expect(page.locator("td:first-child")).to_have_text(["production"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_label("Filter by environment").select_option("staging")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_no_page_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    paths = ["/", "/plans/", "/plans/1/", "/clusters/staging/", "/clusters/staging/instances/api/", "/instances/"]
    paths += ["/clusters/staging/connection/", "/projects/demo/", "/templates/demo/api/", "/activity/", "/accounts/"]
    paths += ["/rollouts/1/", "/projects/demo/stages/", "/clusters/-/compare/?from=staging&to=production"]
    for path in paths:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_a_live_page_goes_to_sign_in_when_its_session_ends(page, expect):
    page.goto("/plans/")
    page.context.clear_cookies()
    expect(page).to_have_url("/accounts/login/?next=/plans/")
