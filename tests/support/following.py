"""Projects that follow a source, and versions in a registry, driven through the API with the tasks run in place."""

from datetime import timedelta

import pytest
from django.db.models import F

from apps.projects import syncing
from apps.projects.models import Source
from apps.site.celery import app
from apps.versions import checking
from apps.versions.models import Host, Lookup
from tests.support.fake_registry import FakeRegistry
from tests.support.projects import SHOP, cluster_files, document, template_files

MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  image: app:${tag}\n"


def project_file(*sources):
    return {"kustodian.yaml": document("Project", "shop", {"template_sources": list(sources)})}


def git(repo, path=None, **ref):
    return {"git": {"url": repo.url, "ref": ref or {"branch": "main"}, **({"path": path} if path else {})}}


class Fleet:
    """Each call runs what it queued for a git server or a registry, as a worker would. No plan is made."""

    def __init__(self, client, queued):
        self.client, self._queued = client, queued

    def call(self, method, path, body=None, status=None):
        response = getattr(self.client, method)(path, body)
        assert response.status_code == status if status else response.status_code < 300, response.content
        self.work()
        return response.json() if response.get("Content-Type") == "application/json" else response.content

    def listed(self, path):
        return self.client.get(path).json()["results"]

    def work(self):
        while self._queued:
            name, row_id = self._queued.pop(0)
            if not name.startswith("plans."):
                app.tasks[name](row_id)

    def sweep(self, **later):
        """Do what the scheduler would, after some time."""
        passed = timedelta(**later)
        Source.objects.update(due_at=F("due_at") - passed)
        Lookup.objects.update(due_at=F("due_at") - passed)
        Host.objects.update(rests_until=F("rests_until") - passed)
        syncing.start_due()
        checking.start_due()
        self.work()

    def follow(self, source, name="shop"):
        self.call("post", "projects/", {"name": name, "source": source}, 201)
        return self.source(project=name)

    def refresh(self, name=""):
        self.call("post", f"sources/{self.source(name)['id']}/refresh/", status=202)
        return self.source(name)

    def source(self, name="", project="shop"):
        (found,) = [each for each in self.listed(f"sources/?project={project}") if each["name"] == name]
        return found

    @property
    def revision(self):
        return self.listed("projects/shop/revisions/")[0]

    def value(self, variable, cluster="staging", instance="web"):
        values = self.client.get(f"clusters/{cluster}/instances/{instance}/").json()["values"]
        return next((each["value"], each["origin"]) for each in values if each["name"] == variable)

    def cell(self, cluster="staging", name="tag"):
        (found,) = self.listed(f"versions/?cluster={cluster}&name={name}")
        return found

    def check(self, cluster="staging"):
        self.call("post", "versions/check/", status=202)
        return self.cell(cluster)

    def bump(self, *cells, status=202, **fields):
        return self.call(
            "post", "versions/bump/", {"versions": [{"id": each["id"], **fields} for each in cells]}, status
        )


@pytest.fixture
def fleet(transactional_db, api, admin, monkeypatch):
    queued = []
    app.loader.import_default_modules()
    monkeypatch.setattr(app, "send_task", lambda name, row, **_: queued.append((name, *row)))
    return Fleet(api(admin), queued)


@pytest.fixture
def followed(fleet, repo):
    """The project `shop`, following the branch main of `repo`."""
    repo.commit(project_file() | SHOP, "Start the shop")
    assert fleet.follow(git(repo))["state"] == "current"
    return fleet


@pytest.fixture
def track(fleet, upload):
    """`track(image, **entry)` has `web` follow an image on staging and production, and looks it up."""

    def upload_and_check(image, default="1.2.0", project="shop", clusters=("staging", "production"), **entry):
        entry = {"name": "tag", "default": default, "registry": {"image": image}} | entry
        files = template_files("web", versions=[entry], manifest=MANIFEST)
        for name in clusters:
            files |= cluster_files(name, "web", environment=name)
        upload(files, project)
        fleet.sweep()
        return fleet.cell(clusters[0])

    return upload_and_check


@pytest.fixture
def hosted():
    """A hosted registry, which counts its requests and can be made to fail."""
    with FakeRegistry() as registry:
        yield registry
