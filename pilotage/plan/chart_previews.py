"""What a plan's changes will have Flux's Helm controller do, found by rendering each chart before and after.

A preview is for reading: nothing is applied from it, and it never fails a plan. It is made from masked objects alone.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from pilotage.charts import helm_release
from pilotage.charts.helm import Release
from pilotage.charts.helm_release import Find, Wish
from pilotage.errors import PilotageError
from pilotage.hooks import MARK, is_hook
from pilotage.kube import diff
from pilotage.kube.client import KubeClient
from pilotage.kube.intent import Action
from pilotage.objects import HELM_RELEASE, SECRET, Manifest, ObjectKey, dig, group_kind
from pilotage.plan.changes import keeps_content
from pilotage.plan.model import Change, ChartPreview, PreviewedObject, Request
from pilotage.render import chart_output
from pilotage.render.charts import ChartRenderer
from pilotage.secrets.keyring import Keyring
from pilotage.secrets.masking import MASK
from pilotage.secrets.sealing import Veil, is_sealed, readable

MOST_RELEASES = 25
MOST_SECONDS = 60
MOST_CHARACTERS = 1_000_000

NOTE = "A preview of what Flux will then do to the chart's own objects follows its diff."


def add_previews(
    client: KubeClient, keys: Keyring, request: Request, changes: Sequence[Change], charts: ChartRenderer
) -> None:
    """Each goes on its HelmRelease's change or, if that has none, on a change of what it reads."""
    previewer, deadline = _Previewer(client, keys, request, changes, charts), time.monotonic() + MOST_SECONDS
    for count, (key, change) in enumerate(dict(_affected(request, previewer.changed)).items()):
        preview = ChartPreview(release=f"{key.namespace}/{key.name}")
        if count >= MOST_RELEASES or time.monotonic() > deadline:
            preview.problem = (
                f"A plan previews at most {MOST_RELEASES} charts, for {MOST_SECONDS} seconds. Plan fewer instances."
            )
        else:
            try:
                previewer.fill(preview, key)
            except PilotageError as error:
                preview.problem = str(error)
        change.notes += [] if change.previews else [NOTE]
        change.previews.append(preview)


def _of_content(changes: Sequence[Change]) -> dict[ObjectKey, Change]:
    passed_on = (Action.KEEP, Action.MOVE)
    return {each.key: each for each in changes if not (each.action in passed_on or each.turn or keeps_content(each))}


def _affected(request: Request, changed: dict[ObjectKey, Change]) -> Iterator[tuple[ObjectKey, Change]]:
    """Updates come first, since their previews tell the most."""
    own = [each for key, each in changed.items() if key.group_kind == HELM_RELEASE]
    yield from ((each.key, each) for each in own if each.action is not Action.CREATE)
    for instance in request.rendered.values() if changed else ():
        for release in (each for each in instance.manifests if group_kind(each) == HELM_RELEASE):
            read = sorted(key for key in helm_release.inputs_of(release) & changed.keys() if key.group_kind != SECRET)
            if read and ObjectKey.of(release) not in changed:
                yield ObjectKey.of(release), changed[read[0]]
    yield from ((each.key, each) for each in own if each.action is Action.CREATE)


class _Previewer:
    def __init__(
        self,
        client: KubeClient,
        keys: Keyring,
        request: Request,
        changes: Sequence[Change],
        charts: ChartRenderer,
    ) -> None:
        self._client, self._keys, self._request, self._changes, self._charts = client, keys, request, changes, charts
        self._before = cache(self._live)
        self.changed = _of_content(changes)

    @cached_property
    def _wanted(self) -> dict[ObjectKey, list[Manifest]]:
        """Another tool may have put the secrets of any of these in the cluster, whether or not the plan covers them."""
        wanted = defaultdict(list)
        rendered = (manifest for instance in self._request.rendered.values() for manifest in instance.manifests)
        for manifest in (*rendered, *filter(None, (change.intent.manifest for change in self._changes))):
            if is_sealed(manifest):
                wanted[ObjectKey.of(manifest)].append(manifest)
        return wanted

    def fill(self, preview: ChartPreview, key: ObjectKey) -> None:
        old, new = self._before(key), self._after(key)
        before: dict[ObjectKey, Manifest] = {}
        after: dict[ObjectKey, Manifest] = {}
        was = None
        if old:
            was = helm_release.wish_of(old, self._before)
            preview.chart, preview.old_version = str(was.subject), self._version(was, helm_release.running_version(old))
            before = self._objects(old, self._before, was, preview.old_version)
        if new:
            wish = helm_release.wish_of(new, self._after)
            preview.chart = str(wish.subject)
            preview.new_version = self._version(wish, preview.old_version if wish == was else "")
            after = self._objects(new, self._after, wish, preview.new_version)
            preview.left_out = list(helm_release.left_out(new))
        preview.objects = list(_compared(before, after))

    def _live(self, key: ObjectKey) -> Manifest | None:
        resource = self._client.discovery.preferred(key.group, key.kind)
        if not (live := resource and self._client.get(resource, key.namespace, key.name)):
            return None
        veil = Veil.of(self._keys, *self._wanted.get(key, ()), *self._request.sealed.get(key, ()))
        return veil.masked(veil.over(live), None, MASK) if veil else live

    def _after(self, key: ObjectKey) -> Manifest | None:
        if key not in self.changed:
            return self._before(key)
        change = self.changed[key]
        return None if change.action is Action.DELETE else readable(change.intent.manifest or {})

    def _version(self, wish: Wish, running: str) -> str:
        return (running or self._charts.shelf.newest(wish.subject, wish.version)) if wish.is_range else wish.version

    def _objects(self, release: Manifest, find: Find, wish: Wish, version: str) -> dict[ObjectKey, Manifest]:
        package, values = self._charts.shelf.get(wish.subject, version), helm_release.values_of(release, find)
        target = Release(
            name=helm_release.name_of(release),
            namespace=helm_release.namespace_of(release),
            capabilities=self._charts.capabilities_for(package),
        )
        # A mask need not fit the chart's schema.
        is_whole = MASK not in str(values) and not any(helm_release.left_out(release))
        objects, again = (chart_output.run(package, target, values, checks_schema=is_whole).objects for _ in range(2))
        for *above, last in filter(None, list(chart_output.differences(objects, again))):
            if isinstance(dig(objects, *above, last), str):
                dig(objects, *above)[last] = MASK
        for hook in filter(is_hook, objects):
            del hook["metadata"]["annotations"][MARK]
        return {ObjectKey.of(each): each for each in objects}


def _compared(before: dict[ObjectKey, Manifest], after: dict[ObjectKey, Manifest]) -> Iterator[PreviewedObject]:
    room = MOST_CHARACTERS
    for key in sorted(before | after, key=lambda key: (key in after, key not in before, key)):
        old, new = before.get(key), after.get(key)
        if old != new:
            text = diff.unified_diff(*diff.shown(old, new, None)) if room > 0 else ""
            room -= len(text)
            action = "update" if old and new else "create" if new else "delete"
            yield PreviewedObject(action, key.kind, key.namespace, key.name, text if room > 0 else "")
