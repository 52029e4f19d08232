"""Chromium on the demo. Playwright is imported late, as `./run test` collects these tests without installing it."""

import shutil

import pytest

PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect


@pytest.fixture
def page(browser, demo):
    """A page signed in as admin. A script error, a refused resource or a request to another host fails the test."""
    complaints = []
    with browser.new_context(base_url=demo.url) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        context.on("weberror", lambda failure: complaints.append(failure.error.message))
        context.on("request", lambda request: request.url.startswith(demo.url) or complaints.append(request.url))
        page = context.new_page()
        page.goto("/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(demo.password)
        page.keyboard.press("Enter")
        page.wait_for_url("/")
        yield page
    assert complaints == []
