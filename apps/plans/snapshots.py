"""Rendered instances in the database. Equal inputs are rendered once, and equal objects stored once."""

import json
from collections.abc import Iterable
from typing import Any

from apps.base import blobs
from apps.clusters.inputs import Inputs
from apps.clusters.models import Cluster, Snapshot
from apps.projects.contents import renderer_of
from pilotage.objects import canonical
from pilotage.project.resolved import ResolvedInstance
from pilotage.render.result import Guess, RenderedInstance, RenderedKustomization, RenderedObject, RenderError


def take(cluster: Cluster, inputs: Inputs) -> tuple[dict[str, Snapshot], dict[str, str]]:
    """Return a snapshot of each enabled instance, and the cause for each that has none."""
    digests = {each.name: inputs.digest(each) for each in inputs.cluster.instances if each.enabled}
    stored = {
        (snapshot.instance_name, snapshot.inputs_digest): snapshot
        for snapshot in cluster.snapshots.filter(inputs_digest__in=digests.values())
    }
    snapshots, causes = {}, {}
    for instance in (each for each in inputs.cluster.instances if each.enabled):
        name, digest = instance.name, digests[instance.name]
        try:
            snapshots[name] = stored.get((name, digest)) or _render(cluster, inputs, instance, digest)
        except RenderError as error:
            causes[name] = str(error)
    return snapshots, causes


def specs_of(snapshots: Iterable[Snapshot]) -> dict[str, ResolvedInstance]:
    """Return the frozen inputs of snapshots, by instance."""
    return {name: ResolvedInstance.model_validate(content["spec"]) for name, content in _contents(snapshots).items()}


def rendered_of(snapshots: Iterable[Snapshot]) -> dict[str, RenderedInstance]:
    contents = _contents(snapshots)
    stored = blobs.get_many(
        entry["blob"] for content in contents.values() for entries in content["objects"].values() for entry in entries
    )

    def revive(entry: dict[str, Any]) -> RenderedObject:
        guesses = tuple(Guess(tuple(path), text) for path, text in entry["guesses"])
        return RenderedObject(json.loads(stored[entry["blob"]]), guesses)

    rendered = {}
    for name, content in contents.items():
        spec, objects = ResolvedInstance.model_validate(content["spec"]), content["objects"]
        kustomizations = (each for each in spec.kustomizations if each.name in objects)
        rendered[name] = RenderedInstance(
            spec, tuple(RenderedKustomization(each, tuple(map(revive, objects[each.name]))) for each in kustomizations)
        )
    return rendered


def _render(cluster: Cluster, inputs: Inputs, instance: ResolvedInstance, digest: str) -> Snapshot:
    rendered = renderer_of(inputs.revision).render(instance)
    if rendered.unsupported:
        raise RenderError(" ".join(rendered.unsupported))
    manifests = (obj.manifest for each in rendered.kustomizations for obj in each.objects)
    names = iter(blobs.put_many(map(canonical, manifests)))
    objects = {
        each.spec.name: [
            {"blob": next(names), "guesses": [(guess.path, guess.text) for guess in obj.guesses]}
            for obj in each.objects
        ]
        for each in rendered.kustomizations
    }
    content = blobs.put(canonical({"spec": instance.model_dump(mode="json"), "objects": objects}))
    return cluster.snapshots.get_or_create(
        instance_name=instance.name, inputs_digest=digest, defaults={"revision": inputs.revision, "content": content}
    )[0]


def _contents(snapshots: Iterable[Snapshot]) -> dict[str, Any]:
    names = {snapshot.instance_name: snapshot.content for snapshot in snapshots}
    stored = blobs.get_many(names.values())
    return {instance: json.loads(stored[name]) for instance, name in names.items()}
