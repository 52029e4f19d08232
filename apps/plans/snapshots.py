"""Rendered instances in the database. Equal inputs are rendered once, and equal objects stored once."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from apps.base import blobs
from apps.base.batches import batches
from apps.clusters.inputs import Inputs
from apps.clusters.models import Cluster, Snapshot
from apps.clusters.snapshots import contents_of
from apps.projects.contents import previewing_renderer, renderer_of
from pilotage.objects import canonical
from pilotage.project.resolved import ResolvedInstance
from pilotage.render.renderer import Renderer
from pilotage.render.result import Guess, RenderedInstance, RenderedKustomization, RenderedObject, RenderError


def take(cluster: Cluster, inputs: Inputs) -> tuple[dict[str, Snapshot], dict[str, str]]:
    """Return a snapshot of each enabled instance, and the cause for each that has none."""
    digests = {each.name: inputs.digest(each) for each in inputs.cluster.instances if each.enabled}
    stored = _stored(cluster, digests)
    missing = [each for each in inputs.cluster.instances if each.enabled and each.name not in stored]
    causes: dict[str, str] = {}
    for batch in batches(missing):
        rendered = []
        for instance in batch:
            try:
                rendered.append(_render(renderer_of(inputs.revision), instance))
            except RenderError as error:
                causes[instance.name] = str(error)
        rows = [
            Snapshot(
                cluster=cluster,
                instance_name=each.spec.name,
                inputs_digest=digests[each.spec.name],
                revision=inputs.revision,
                content=content,
            )
            for each, content in zip(rendered, _store_contents(rendered), strict=True)
        ]
        Snapshot.objects.bulk_create(rows, ignore_conflicts=True)  # Another plan may have taken the same ones.
    return (_stored(cluster, digests) if missing else stored), causes


def try_out(
    cluster: Cluster, inputs: Inputs
) -> tuple[dict[str, Snapshot], dict[str, RenderedInstance], dict[str, str]]:
    """As `take`, with the rendered instances, and storing nothing: a snapshot that is new is not saved."""
    digests = {each.name: inputs.digest(each) for each in inputs.cluster.instances if each.enabled}
    snapshots = _stored(cluster, digests)
    rendered, causes = rendered_of(snapshots.values()), {}
    for instance in (each for each in inputs.cluster.instances if each.enabled and each.name not in rendered):
        try:
            rendered[instance.name] = _render(previewing_renderer(inputs.revision.digest), instance)
            snapshots[instance.name] = Snapshot(instance_name=instance.name, inputs_digest=digests[instance.name])
        except RenderError as error:
            causes[instance.name] = str(error)
    return snapshots, {name: rendered[name] for name in digests if name in rendered}, causes


def rendered_of(snapshots: Iterable[Snapshot]) -> dict[str, RenderedInstance]:
    contents = contents_of(snapshots)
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


def _stored(cluster: Cluster, digests: Mapping[str, str]) -> dict[str, Snapshot]:
    """Return the snapshots that there are of these instances' inputs, in the order given."""
    rows = cluster.snapshots.filter(inputs_digest__in=digests.values())
    found = {(row.instance_name, row.inputs_digest): row for row in rows}
    return {name: found[name, digest] for name, digest in digests.items() if (name, digest) in found}


def _render(renderer: Renderer, instance: ResolvedInstance) -> RenderedInstance:
    rendered = renderer.render(instance)
    if rendered.unsupported:
        raise RenderError(" ".join(rendered.unsupported))
    return rendered


def _store_contents(instances: Collection[RenderedInstance]) -> list[str]:
    """Store each object, and return for each instance the name of a list of its own."""
    manifests = (obj.manifest for instance in instances for each in instance.kustomizations for obj in each.objects)
    names = iter(blobs.put_many(map(canonical, manifests)))

    def content(instance: RenderedInstance) -> bytes:
        objects = {
            each.spec.name: [
                {"blob": next(names), "guesses": [(guess.path, guess.text) for guess in obj.guesses]}
                for obj in each.objects
            ]
            for each in instance.kustomizations
        }
        return canonical({"spec": instance.spec.model_dump(mode="json"), "objects": objects})

    return blobs.put_many(map(content, instances))
