"""From a remote base to a real cluster."""

import pytest

from tests.bases.projects import KUSTOMIZATION, library_files
from tests.plans.test_previews import files, plan_of, preview, refreshed
from tests.support.access import eventually
from tests.support.following import git


@pytest.mark.slow
def test_a_push_to_a_base_becomes_a_plan_and_a_preview_pins_its_own(watched, repo, library):
    url = f"{library.url}//deploy/prod"
    repo.commit(files(watched) | {KUSTOMIZATION: f"resources: ['{url}']"})
    watched.client.post("projects/", {"name": "shop", "source": git(repo)})
    eventually(lambda: watched.client.get("projects/shop/source/").json()["checked_at"])
    watched.connect(watched.kubeconfig)
    watched.plan().apply()
    watched.check()

    commit = library.commit(library_files("next"), branch="next")
    plan = plan_of(watched, preview(watched, files(watched) | {KUSTOMIZATION: f"resources: ['{url}?ref=next']"}))
    assert (plan.edits("ConfigMap prod-map"), plan["origins"][0]["commit"]) == (["- a: hello", "+ a: next"], commit)
    assert [each["ref"] for each in watched.listed("sources/?base=true")] == [""]

    commit = library.commit(library_files("hi"))
    refreshed(watched)
    (plan,) = watched.sweep()
    assert (plan.edits("ConfigMap prod-map"), plan["origins"][1]["commit"]) == (["- a: hello", "+ a: hi"], commit)
