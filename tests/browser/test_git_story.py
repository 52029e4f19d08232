"""From a push to a plan, and from a new tag to a pull request: a real Gitea, a real registry and a real cluster."""

import pytest

from pilotage import kyaml
from tests.support.access import eventually
from tests.support.following import project_file
from tests.support.plans import deployment
from tests.support.projects import template_files

pytestmark = pytest.mark.browser

FILE = "clusters/edge/cluster.yaml"
CLUSTER = """\
apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: edge
spec:
  templates:
    - name: shop
      values:
        replicas: 1
        tag: 1.2.0  # Moved by Pilotage.
"""


def test_a_push_becomes_a_plan_and_a_new_tag_becomes_a_pull_request(page, expect, demo, gitea, registry):
    image = registry.new_image("1.2.0")
    manifest = kyaml.dump(deployment("shop", image=f"{image}:${{tag}}", spec={"replicas": "${replicas}"}))
    entry = {"name": "tag", "constraint": "^1", "registry": {"image": image}}
    template = template_files(
        "shop", {"name": "replicas"}, manifest=manifest, versions=[entry], namespace={"default": "shop"}
    )
    repo = gitea.new_repo(project_file() | template | {FILE: CLUSTER})

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def apply():
        press("Approve and apply")
        expect(page.locator("#status")).to_have_text("Applied")

    page.goto("/projects/-/new/")
    page.get_by_label("Name").fill("fleet")
    press("Create project")
    page.get_by_role("link", name="Follow a source").click()
    page.get_by_label("Repository").fill(repo.url)
    press("Follow")
    source = page.url
    page.get_by_role("link", name="Manage credentials").click()
    page.get_by_role("link", name="New credential").click()
    page.get_by_label("Name", exact=True).fill("gitea")
    page.get_by_label("Address").fill(gitea.url)
    page.get_by_label("fleet").check()
    page.get_by_label("Password or token").fill(gitea.token)
    press("Add credential")
    page.goto(source)
    expect(page.locator("#status")).to_have_text("Following")

    press("Set up a webhook")
    config = {name: page.locator(f"#{name}").input_value() for name in ("url", "secret")} | {"content_type": "json"}
    gitea.call("POST", f"{repo.route}/hooks", {"type": "gitea", "active": True, "events": ["push"], "config": config})
    with demo.api() as api:
        api.call("PUT", "clusters/edge/credentials/", json={"kubeconfig": demo.kubeconfigs["staging"].read_text()})
    page.goto("/")
    page.locator("#waiting").get_by_role("link", name="edge · Install shop").click()
    apply()

    scaled = CLUSTER.replace("replicas: 1", "replicas: 2")
    commit = repo.commit({FILE: scaled}, "Scale the shop")
    page.goto("/")
    page.locator("#waiting").get_by_role("link", name="edge · replicas 1 → 2").click()
    expect(page.locator("#commit")).to_contain_text(commit[:10])
    expect(page.locator("#commit")).to_contain_text("Scale the shop")
    apply()

    registry.push(image, "1.3.0")
    page.goto("/versions/?project=fleet")
    press("Check now")
    press("Bump tag of shop on edge to 1.3.0")
    expect(page.locator(".headline")).to_have_text("tag 1.2.0 → 1.3.0: 1 update, restarts shop")
    apply()

    page.goto("/versions/")
    page.locator("#unwritten").get_by_role("link", name="fleet").click()
    press("Push to a branch")
    branch = page.locator("#pushes code.name").inner_text()
    assert repo.read(branch, FILE).decode() == scaled.replace("1.2.0", "1.3.0")
    link = page.get_by_role("link", name="Open a pull request").get_attribute("href")
    assert link.startswith(f"{gitea.url}/{repo.name}/")
    assert link.endswith(branch)

    page.goto("/projects/fleet/previews/new/")
    page.get_by_label("Its name").fill(branch)
    press("Preview")
    expect(page.locator("#clusters h2")).to_have_text("0 of 1 cluster would change")

    number = gitea.call("POST", f"{repo.route}/pulls", {"head": branch, "base": "main", "title": "Bump"})["number"]
    eventually(lambda: gitea.client.post(f"{repo.route}/pulls/{number}/merge", json={"Do": "merge"}).is_success)
    page.goto("/versions/?project=fleet")
    expect(page.locator("#unwritten")).to_have_count(0)
    expect(page.locator(".version")).to_contain_text("1.3.0 Up to date")
