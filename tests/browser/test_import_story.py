"""A new user with a Flux repository and ten minutes."""

import tarfile

import pytest

from pilotage.local.ports import free_ports
from tests.imports.trees import FLUX, archive_of, web
from tests.support.server import PILOTAGE, Command, Demo

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """In place of the demo, a server that holds nothing yet."""
    command = [*PILOTAGE, "up", f"--port={free_ports(1)[0]}"]
    environment = {"PILOTAGE_HOME": "home"}
    with Command(command, tmp_path_factory.mktemp("up"), environment) as up:
        yield Demo(up, up.expect(r"running at (\S+)")[1], up.expect(r"(?i)password:\s+(\S+)")[1], "", {})


def test_a_flux_repository_becomes_a_project_whose_cluster_is_connected(page, expect, lab, hosted):
    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def upload(files):
        file = {"name": "fleet.tar.gz", "mimeType": "application/gzip", "buffer": archive_of(files)}
        page.get_by_label("Archive").set_input_files(file)
        press("Read the files")

    expect(page.locator("#import")).to_contain_text("Bring what you already run")
    follow("Import")
    upload({"README.md": "Nothing runs here."})
    expect(page.locator("#error")).to_contain_text("There is nothing to import")
    follow("Import other files")
    image = hosted.add("web", "1.2.0", "1.3.0")
    upload(FLUX | {"apps/web.yaml": web(image)})

    expect(page.locator("#status")).to_have_text("Ready to confirm")
    expect(page.locator("#clusters")).to_contain_text("Flux: flux-system/apps")
    expect(page.locator("#omissions")).to_contain_text("old")
    page.get_by_label(image).check()
    press("Create project")

    expect(page.locator("#made")).to_contain_text("The project fleet has 1 cluster")
    with page.expect_download() as download:
        follow("Download the added files")
    with tarfile.open(download.value.path()) as archive:
        assert {"kustodian.yaml", "clusters/edge/cluster.yaml"} <= set(archive.getnames())
    report = page.url
    follow("1 version")
    expect(page.locator("main")).to_contain_text("1.3.0")

    page.goto(report)
    follow("Connect edge")
    page.get_by_label("Or upload the file").set_input_files(lab.kubeconfig_path)
    press("Connect")
    page.get_by_label("admin (https://").check()
    press("Connect")
    expect(page.get_by_text("Connected to Kubernetes")).to_be_visible()
    page.goto("/projects/fleet/")
    follow("Next steps, and what was not carried over")
    expect(page.locator("#next [aria-current]")).to_contain_text("Hand over from Flux")
    follow("Hand over edge")
    page.wait_for_url("/clusters/edge/moving/")
