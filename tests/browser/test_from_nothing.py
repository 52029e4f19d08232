"""A project made in the browser alone, with no file ever written by hand."""

import pytest

pytestmark = pytest.mark.browser

MANIFESTS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
data:
  text: ${greeting}
  volume: ${volume:=quiet}
"""


def test_a_project_is_built_planned_applied_and_taken_off_again(page, expect, demo):
    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def submit(button, **fields):
        for label, text in fields.items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name=button, exact=True).click()

    follow("Projects")
    follow("New project")
    submit("Create project", Name="hello")
    follow("New template")
    submit("Add template", Name="greeter", Manifests=MANIFESTS, Namespace="hello")
    follow("hello")
    follow("New cluster")
    submit("Add cluster", Name="edge")

    follow("Connect it")
    page.get_by_label("Or upload the file").set_input_files(demo.kubeconfigs["production"])
    submit("Connect")
    page.get_by_label("admin (https://").check()
    submit("Connect")
    expect(page.get_by_text("Connected to Kubernetes")).to_be_visible()
    expect(page.get_by_label("Review every plan")).to_be_checked()
    submit("Save")

    follow("New instance")
    follow("greeter")
    submit("Add instance", greeting="good morning")
    expect(page.locator(".change .object")).to_have_text(["Namespace hello", "ConfigMap hello/greeting"])
    submit("Approve and apply")
    expect(page.locator("#status")).to_have_text("Applied")
    data = demo.kubectl("production", "-n", "hello", "get", "configmap", "greeting", "-o", "jsonpath={.data}")
    assert data == '{"text":"good morning","volume":"quiet"}'

    page.goto("/clusters/edge/instances/greeter/")
    follow("Remove…")
    submit("Remove instance")
    expect(page.locator("#status")).to_have_text("Needs approval")
    expect(page.locator("#approval")).to_be_attached()
    for box in page.locator("#confirmations input").all():
        box.check()
    submit("Approve and apply")
    expect(page.locator("#status")).to_have_text("Applied")
