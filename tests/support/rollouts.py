"""A project of several clusters, each a namespace of the lab, driven through the REST API with a real worker."""

import pytest
from django.utils import timezone

from apps.plans import tasks
from apps.plans.models import Plan
from apps.rollouts.models import Rollout
from apps.rollouts.targets import new_target
from pilotage.fleet.stages import Stage
from tests.support.access import eventually
from tests.support.plans import WORKING, App, PlanView, config, deployment
from tests.support.projects import cluster_files

PATIENCE = 120
EVERYWHERE = ["staging", "east", "west"]
BEHIND = "Needs approval. In an earlier stage, web is pending, unhealthy or has not soaked."
STAGES = [{"name": "first", "environments": ["test"]}, {"name": "second", "environments": ["live"]}]


def greeter(text="hello", **settings):
    """Its one object is called the same on every cluster, so only its namespace tells them apart."""
    return App(config(greeting=text, size="${size}"), variables={"size": "1"}, **settings)


def versioned(text="hello"):
    objects = config(greeting=text, size="${size}", tag="${tag}", password="${password}")
    entry = {"name": "tag", "default": "1.0.0", "registry": {"image": "127.0.0.1:9/web"}}
    return App(
        objects, variables={"size": "1", "password": {"default": "hunter2", "sensitive": True}}, versions=[entry]
    )


def workload(image, state=None, **settings):
    return App(deployment(image=image, state=state), **settings)


def image_on(trio, cluster):
    return trio.live(cluster, deployment())["spec"]["template"]["spec"]["containers"][0]["image"]


def end_soak():
    assert Rollout.objects.exclude(soak_until=None).update(soak_until=timezone.now()) == 1


def stored_rollout(plan):
    """A rollout of one plan, as the sweep would store it."""
    rollout = Rollout(project=plan.cluster.project, status="ready")
    rollout.lay_out([Stage(name="all")])
    rollout.save()
    new_target(rollout, plan).save()
    return rollout


class RolloutView(dict):
    """A rollout as the API gave it."""

    def __init__(self, trio, body):
        super().__init__(body)
        self.trio, self.path = trio, f"rollouts/{body['id']}/"

    def again(self, client=None):
        return RolloutView(self.trio, (client or self.trio.client).get(self.path).json())

    @property
    def clusters(self):
        return {each["cluster"]: each for each in self.trio.site.listed(f"{self.path}clusters/")}

    @property
    def states(self):
        return {name: each["state"] for name, each in self.clusters.items()}

    def post(self, verb, client=None, **body):
        return (client or self.trio.client).post(f"{self.path}{verb}/", body)

    def do(self, verb, client=None, **body):
        response = self.post(verb, client, **body)
        assert response.status_code < 300, response.json()
        return RolloutView(self.trio, response.json())

    def approve(self, client=None):
        seen = self.again(client)
        return self.do("approve", client, review=seen["review"], confirm=[each["id"] for each in seen["confirmations"]])

    def until(self, status=None, **states):
        """Sweep until it has this status, and these clusters these states."""

        def look():
            tasks.sweep()
            return self.again()["status"], self.clusters

        def is_there(seen):
            return status in (None, seen[0]) and all(seen[1][name]["state"] == each for name, each in states.items())

        eventually(look, is_there, PATIENCE)
        return self.again()


class Trio:
    def __init__(self, site):
        self.site, self.client = site, site.client
        self.environments = {"staging": "test", "east": "live", "west": "live"}
        self.metadata, self.values, self.kubeconfigs = {}, {}, {}
        self._connected = set()

    def namespace(self, cluster):
        return f"{self.site.namespace}-{cluster}"

    def publish(self, app=None, **others):
        apps, files = {"web": app or greeter(), **others}, {}
        for name, each in apps.items():
            files |= each.files(name, "default")
        for name, environment in self.environments.items():
            values = {"namespace": self.namespace(name), **self.values.get(name, {})}
            files |= cluster_files(name, *apps, values=values, environment=environment, **self.metadata.get(name, {}))
        self.site.upload(files)
        for name in self.environments.keys() - self._connected:
            kubeconfig = self.kubeconfigs.get(name, self.site.kubeconfig)
            assert self.client.put(f"clusters/{name}/credentials/", {"kubeconfig": kubeconfig}).status_code == 200
            self._connected.add(name)
        return self

    def change(self, app=None, **others):
        """Publish, and return the rollout that comes of it once it is planned."""
        return self.publish(app, **others).latest()

    def latest(self):
        tasks.sweep()
        self.quiet()
        tasks.sweep()
        return self.rollouts[0].again()

    def deploy(self, app=None, **others):
        self.change(app, **others).approve().until("done")
        return self

    def quiet(self):
        eventually(lambda: not Plan.objects.filter(status__in=WORKING).exists(), patience=PATIENCE)

    def sweep(self):
        for _ in range(2):
            tasks.sweep()
            self.quiet()

    @property
    def rollouts(self):
        return [RolloutView(self, each) for each in self.site.listed("rollouts/")]

    def plan(self, pk):
        return PlanView(self.site, self.client.get(f"plans/{pk}/").json())

    def stage(self, first=None, second=None, **fields):
        stages = [STAGES[0] | (first or {}), STAGES[1] | (second or {})]
        response = self.client.put("projects/shop/stages/", {"stages": stages, **fields})
        assert response.status_code == 200, response.json()

    def gate(self, environment="live", **gates):
        response = self.client.patch(f"environments/{environment}/gates/", gates)
        assert response.status_code == 200, response.json()

    def automate(self, *clusters, **modes):
        for name in clusters:
            response = self.client.patch(f"clusters/{name}/automation/", modes or {"apply_mode": "automatic"})
            assert response.status_code == 200

    def live(self, cluster, wanted=None):
        wanted = wanted or config()
        resource = self.site.kube.discovery.find(wanted["apiVersion"], wanted["kind"])
        return self.site.kube.get(resource, self.namespace(cluster), wanted["metadata"]["name"])

    def edit(self, cluster, patch, wanted=None):
        wanted = wanted or config()
        resource = self.site.kube.discovery.find(wanted["apiVersion"], wanted["kind"])
        self.site.kube.patch(
            resource, self.namespace(cluster), wanted["metadata"]["name"], patch, manager="kubectl-edit"
        )

    @property
    def greetings(self):
        return {name: self.live(name)["data"]["greeting"] for name in self.environments}


@pytest.fixture
def trio(site, monkeypatch):
    """`staging` in the environment `test`; `east` and `west` in `live`."""
    monkeypatch.setattr("apps.rollouts.health.SHORTEST_INTERVAL", 0.2)
    return Trio(site)
