"""What a branch or uploaded files would do, and that asking changes nothing."""

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.plans import tasks
from apps.plans.models import Preview
from pilotage.sources.archive import write_archive
from tests.support.access import eventually
from tests.support.following import git, project_file
from tests.support.plans import App, PlanView, config, secret
from tests.support.projects import cluster_files, tree_of

OWN_ROWS = {"Preview", "Plan", "PlannedInstance", "Step", "Change", "Blob", "Event", "Token"}


def files(site, *objects, **options):
    return project_file() | cluster_files("lab", "web") | App(*objects, **options).files("web", site.namespace)


def stored_state():
    models = (each for each in apps.get_models() if each.__name__ not in OWN_ROWS)
    return {each.__name__: list(each._base_manager.order_by("pk").values()) for each in models}


def preview(site, uploaded=None, **fields):
    if uploaded:
        fields["archive"] = SimpleUploadedFile("p.tgz", write_archive(tree_of(uploaded), "p"))
    response = site.client.post("projects/shop/previews/", fields, format="multipart" if uploaded else "json")
    assert response.status_code == 202, response.json()
    path = f"previews/{response.json()['id']}/"
    return eventually(lambda: site.client.get(path).json(), lambda found: found["status"] in ("done", "failed"))


def plan_of(site, found):
    assert not found["error"]
    (plan,) = found["plans"]
    return PlanView(site, plan).again()


def refreshed(site):
    before = site.client.get("projects/shop/source/").json()["checked_at"]
    site.client.post("projects/shop/refresh/")
    eventually(lambda: site.client.get("projects/shop/source/").json()["checked_at"] != before)


@pytest.fixture
def deployed(watched, repo):
    repo.commit(files(watched, config(a="1"), config("old")))
    watched.client.post("projects/", {"name": "shop", "source": git(repo)})
    eventually(lambda: watched.client.get("projects/shop/source/").json()["checked_at"])
    watched.connect(watched.kubeconfig)
    watched.plan().apply()
    watched.check()
    return watched


def test_a_push_becomes_a_plan_that_names_its_commit(deployed, repo):
    commit = repo.commit(files(deployed, config(a="2"), config("old")), "Turn it up")

    refreshed(deployed)
    (plan,) = deployed.sweep()

    assert (plan["status"], plan["commit"], plan["origins"][0]["subject"]) == ("ready", commit, "Turn it up")
    assert plan.edits("ConfigMap settings") == ['- a: "1"', '+ a: "2"']


def test_a_branch_is_compared_with_the_cluster_and_nothing_changes(deployed, repo, proxy):
    commit = repo.commit(files(deployed, config(a="2"), config("new")) | cluster_files("edge"), branch="next")
    before, plans = stored_state(), deployed.listed("plans/")
    proxy.reset()

    found = preview(deployed, branch="next")

    plan = plan_of(deployed, found)
    assert (found["status"], plan["status"], plan["commit"]) == ("done", "previewed", commit)
    assert plan.actions == {"ConfigMap old": "delete", "ConfigMap settings": "update", "ConfigMap new": "create"}
    assert found["notices"] == ["New in these files, so there is nothing to compare with: edge."]
    refusals = [plan.post(verb) for verb in ("approve", "apply", "cancel", "rollback")]
    assert {each.status_code for each in refusals} == {409}
    assert (stored_state(), deployed.listed("plans/"), proxy.writes) == (before, plans, [])
    assert plan_of(deployed, preview(deployed, commit=repo.head()))["headline"] == "Nothing to change"


def test_a_preview_does_not_supersede_or_hide_a_real_plan(deployed, repo):
    repo.commit(files(deployed, config(a="2")))
    refreshed(deployed)
    (real,) = deployed.sweep()

    preview(deployed, files(deployed, config(a="3")))

    assert real.again().apply()["status"] == "applied"
    assert deployed.live(config())["data"] == {"a": "2"}


def test_files_that_are_not_valid_and_a_missing_branch_get_their_causes(deployed):
    broken = preview(deployed, files(deployed, config()) | cluster_files("lab", "wbe"))
    assert (broken["status"], broken["plans"]) == ("failed", [])
    assert "Unknown template 'wbe'" in broken["problems"][0]["message"]
    assert "nowhere" in preview(deployed, branch="nowhere")["error"]

    def refusal(**fields):
        return deployed.client.post("projects/shop/previews/", fields).status_code

    assert {refusal(), refusal(branch="a", tag="b"), refusal(branch="--x"), refusal(branch="a", clusters=["b"])} == {
        400
    }


def test_one_instance_that_cannot_be_planned_fails_the_preview(site):
    site.deploy(web=[config()])
    broken = App(config("other", a="${unset}")).files("blog", site.namespace) | cluster_files("lab", "web", "blog")

    found = preview(site, files(site, config(a="2")) | broken)

    (plan,) = found["plans"]
    assert (found["status"], plan["summary"]["update"], plan["skipped"][0]["instance"]) == ("failed", 1, "blog")


def test_it_reads_only_granted_secrets_and_shows_none(site, vault):
    site.deploy(web=App(secret(a="${password}"), variables={"password": {"sensitive": True, "default": "none"}}))
    site.override("web", "password", "hunter2")
    for name in ("ours", "theirs"):
        vault.put(name, {"key": f"{name}-swordfish"})
    grant = {"project": "shop", "paths": [f"{vault.mount}/ours"]}
    site.client.post("connectors/", {"name": "vault", "type": "vault", "config": vault.config, "grants": [grant]})

    def reading(name):
        reads = {"type": "vault", "path": f"{vault.mount}/{name}"}
        wanted = files(site, config(a="${password}", b="${key}"), variables={"password": "plain", "key": reads})
        return plan_of(site, preview(site, wanted))

    allowed, refused = reading("ours"), reading("theirs")

    assert {"+ a: '********'", "+ b: '********'"} <= {*allowed.edits("ConfigMap settings")}
    assert not any(value in f"{allowed} {allowed.changes}" for value in ("hunter2", "swordfish"))
    assert (refused["status"], "is not granted" in refused["error"]) == ("failed", True)
    assert site.listed("secrets/") == []


def test_an_override_whose_variable_has_gone_stays_masked(site):
    site.deploy(web=App(secret(a="${password}"), variables={"password": {"sensitive": True, "default": "none"}}))
    site.override("web", "password", "hunter2")
    site.publish(web=[config()])

    plan = plan_of(site, preview(site, files(site, config(a="${password}"), variables={"password": "plain"})))

    assert "+ a: '********'" in plan.edits("ConfigMap settings")
    assert "hunter2" not in f"{plan} {plan.changes}"


def test_a_preview_whose_message_was_lost_is_taken_up_again(site):
    site.deploy(web=[config()])
    project = apps.get_model("projects.Project").objects.get()
    lost = Preview.objects.create(project=project, digest=project.revision.digest, due_at="2020-01-01T00:00Z")

    tasks.sweep()

    eventually(lambda: site.client.get(f"previews/{lost.pk}/").json()["status"] == "done")
