"""Whatever is done to a project and to its cluster, an apply brings the two together."""

import random

import pytest

from tests.faults.audit import is_labelled, live_objects
from tests.support.plans import App, config

INSTANCES, NAMES, KEYS = ("a", "b", "c", "d"), [f"map-{number}" for number in range(8)], ("x", "y", "z")


class World:
    """`objects` gives each ConfigMap's instance and data. An instance may depend on those that are listed before it."""

    def __init__(self, site, seed):
        self.site, self.random = site, random.Random(seed)
        self.names = {each: each for each in INSTANCES}
        self.objects, self.disabled, self.dependencies, self.log = {}, set(), set(), []

    def edit(self):
        edits = [self.put, self.put, self.put, self.drop, self.move, self.rename, self.rename_instance, self.toggle]
        edit = self.random.choice([*edits, self.depend, self.tamper, self.tamper, self.delete_live])
        name, instance = self.random.choice(NAMES), self.random.choice(INSTANCES)
        self.log.append((edit.__name__, name, instance))
        edit(name, instance)

    def put(self, name, instance):
        self.objects[name] = self.objects.get(name, [instance])[0], self._data()

    def drop(self, name, instance):
        self.objects.pop(name, None)

    def move(self, name, instance):
        if name in self.objects:
            self.objects[name] = instance, self.objects[name][1]

    def rename(self, name, instance):
        if name in self.objects:
            self.objects[self.random.choice(NAMES)] = self.objects.pop(name)

    def rename_instance(self, name, instance):
        self.names[instance] = f"{instance}{len(self.log)}"

    def toggle(self, name, instance):
        self.disabled ^= {instance}

    def depend(self, name, instance):
        self.dependencies ^= {tuple(sorted(self.random.sample(INSTANCES, 2)))}

    def tamper(self, name, instance):
        """Edit the values of a live object, or make one before Pilotage does."""
        if live := self.site.live(config(name)):
            self.site.edit(live, {"data": dict.fromkeys(self._wanted().get(name, ()), "theirs")}, manager="kubectl")
        else:
            self.site.kubectl_apply(config(name, **self._data()))

    def delete_live(self, name, instance):
        if self.site.live(config(name)):
            self.site.delete(config(name))

    def converge(self):
        before = live_objects(self.site)
        plan = self._publish().plan()
        assert plan["skipped"] == [], self.log
        if plan["status"] != "empty":
            plan.apply()

        after, wanted = live_objects(self.site), {f"ConfigMap {name}": data for name, data in self._wanted().items()}
        ours = {label: live for label, live in after.items() if is_labelled(live)}
        assert ours.keys() == self.site.inventory.keys(), self.log
        assert ours.keys() - {"Namespace", "ConfigMap anchor"} == wanted.keys(), self.log
        assert all(data.items() <= ours[label]["data"].items() for label, data in wanted.items()), self.log
        for label, live in before.items():
            if label in wanted or not is_labelled(live):
                assert after[label]["metadata"]["uid"] == live["metadata"]["uid"], self.log
        self.site.assert_converged()

    def _data(self):
        return {key: str(self.random.randrange(3)) for key in self.random.sample(KEYS, self.random.randint(1, 3))}

    def _wanted(self):
        return {name: data for name, (instance, data) in self.objects.items() if instance not in self.disabled}

    def _publish(self):
        present = {instance for instance, _ in self.objects.values()}
        apps, entries = {"anchor": [config("anchor")]}, ["anchor"]
        for instance in sorted(present):
            objects = [config(name, **data) for name, (owner, data) in self.objects.items() if owner == instance]
            needed = [
                first for first, then in self.dependencies if then == instance and first in present - self.disabled
            ]
            apps[self.names[instance]] = App(*objects, depends_on=[f"{self.names[n]}/app" for n in sorted(needed)])
            entries.append({"name": self.names[instance], "enabled": instance not in self.disabled})
        return self.site.publish(*entries, **apps)


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 3), *(pytest.param(seed, 8, marks=pytest.mark.faults) for seed in range(1, 5))]
)
def test_an_apply_converges_and_the_next_plan_is_empty(site, seed, rounds):
    world = World(site, seed)
    for _ in range(rounds):
        for _ in range(8):
            world.edit()
        world.converge()
