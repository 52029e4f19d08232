"""Make the pictures in docs/images from a real demo: `python -m scripts.screenshots`, with Playwright installed."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.support.server import Demo, running_demo

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
WIDTH = 1280


def main() -> None:
    expect.set_options(timeout=90_000)
    with tempfile.TemporaryDirectory() as folder, running_demo(Path(folder)) as demo, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=demo.url, device_scale_factor=1.5)
        sign_in(page, demo)
        approve_rollout(page)
        expect(page.locator("#status")).to_have_text("Done")

        page.goto("/projects/demo/files/templates/web/app/deployment.yaml")
        page.get_by_label("Content").fill(page.get_by_label("Content").input_value().replace("64Mi", "96Mi"))
        page.get_by_role("button", name="Save file").click()
        approve_rollout(page)
        expect(page.locator("#stage-0")).to_contain_text("Soaking")
        save(page, "rollout.png", height=800)
        expect(page.locator("#status")).to_have_text("Done")

        page.goto("/clusters/production/instances/web/")
        page.locator("#value-nginx_version summary").click()
        page.get_by_label("New value of nginx_version").fill("1.27.4")
        page.keyboard.press("Enter")
        expect(page.locator(".line.added")).to_be_visible()
        save(page, "plan.png", height=620)

        page.goto("/versions/")
        save(page, "versions.png", height=520)

        page.goto("/clusters/staging/instances/web/")
        page.locator("#value-nginx_version summary").click()
        page.get_by_label("New value of nginx_version").fill("latest")
        page.keyboard.press("Enter")
        expect(page.locator("#blocked")).to_be_visible()
        page.reload()
        save(page, "blocked.png", height=700)

        page.emulate_media(color_scheme="dark")
        page.goto("/clusters/production/")
        expect(page.locator("#states")).to_contain_text("Healthy")
        save(page, "cluster.png", height=840)


def sign_in(page: Page, demo: Demo) -> None:
    page.goto("/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(demo.password)
    page.keyboard.press("Enter")
    page.wait_for_url("/")


def approve_rollout(page: Page) -> None:
    page.goto("/")
    page.locator("#waiting").get_by_role("link", name="2 clusters · ").click()
    expect(page.locator("#status")).to_have_text("Needs approval")
    page.get_by_role("button", name="Approve 2 clusters").click()


def save(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.screenshot(path=IMAGES / name)


if __name__ == "__main__":
    main()
