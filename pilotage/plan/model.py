"""What the planner is given, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from pilotage.kube.intent import Action, Intent
from pilotage.kube.managers import our_fields
from pilotage.kube.ownership import Installation
from pilotage.objects import Manifest, ObjectKey
from pilotage.plan.ignoring import IgnoreRule
from pilotage.policy.findings import Finding
from pilotage.policy.policies import Policies
from pilotage.project.resolved import KustomizationRef, NodeNeed, ResolvedInstance, ResolvedKustomization
from pilotage.render.result import RenderedInstance


@dataclass(frozen=True)
class Owned:
    """An entry of the inventory. The last four fields let an unchanged object be recognised without a dry-run."""

    key: ObjectKey
    api_version: str
    owner: KustomizationRef
    uid: str = ""
    manifest_name: str = ""
    live_fingerprint: str = ""
    resource_version: str = ""
    config: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """A cluster to plan.

    Every instance that renders is given, selected or not, so that an object which another instance wants is never
    pruned. `declared` has the disabled instances too, and `applied` has each instance as it was last applied.
    """

    label: str
    rendered: Mapping[str, RenderedInstance]
    declared: Mapping[str, ResolvedInstance]
    applied: Mapping[str, ResolvedInstance]
    inventory: Mapping[ObjectKey, Owned]
    selected: frozenset[str]
    unrendered: Mapping[str, str] = field(default_factory=dict)
    sealed: Mapping[ObjectKey, Sequence[Manifest]] = field(default_factory=dict)
    """For each object that was given a secret, the manifests that did it, which say what to mask in the live one."""
    ignore_rules: tuple[IgnoreRule, ...] = ()
    full: bool = False
    unattended: bool = False
    released: frozenset[str] = frozenset()
    """Instances that run on unmanaged. Whatever the inventory still has of them is left running and forgotten."""
    restart: frozenset[ObjectKey] = frozenset()
    """If any are given, the plan restarts these workloads or runs these Jobs again, and does nothing else."""
    policies: Policies = field(default_factory=Policies)
    mutates: bool = True
    """False where the manifests are those last applied, which have been mutated once."""
    needs: Mapping[str, Sequence[NodeNeed]] = field(default_factory=dict)
    """What instances require of nodes. A plan that goes back to what ran before has none."""
    rolls_back: bool = False
    may_render_later: frozenset[str] = frozenset()
    """Those of `unrendered` that failed for a cause outside the project, such as a chart's repository."""

    @property
    def puts_back(self) -> bool:
        """Whether the manifests are those last applied."""
        return not self.mutates

    def installs_policy(self, ref: KustomizationRef) -> bool:
        spec = self.last_spec(ref)
        return bool(spec and spec.objects)

    def has_other_mutators(self, instance: str) -> bool:
        """Whether its objects may change for a policy's sake, which is no reason to run a Job again unasked."""
        before, after = (each[instance].mutators if instance in each else () for each in (self.applied, self.declared))
        return before != after

    def declared_spec(self, ref: KustomizationRef) -> ResolvedKustomization | None:
        return _spec(self.declared, ref)

    def applied_spec(self, ref: KustomizationRef) -> ResolvedKustomization | None:
        return _spec(self.applied, ref)

    def rendered_spec(self, ref: KustomizationRef) -> ResolvedKustomization | None:
        rendered = self.rendered.get(ref.instance)
        return _spec({ref.instance: rendered.spec}, ref) if rendered else None

    def last_spec(self, ref: KustomizationRef) -> ResolvedKustomization | None:
        """Return a kustomization as the project has it or, once it is removed, as it was applied."""
        return _spec(self.declared, ref) or _spec(self.applied, ref)

    def dependencies(self, ref: KustomizationRef) -> set[KustomizationRef]:
        """Return what a kustomization depends on, directly or not."""
        found: set[KustomizationRef] = set()
        unvisited = [ref]
        while unvisited:
            spec = self.last_spec(unvisited.pop())
            new = set(spec.depends_on if spec else ()) - found
            found |= new
            unvisited += new
        return found


class Turn(NamedTuple):
    """When a hook is written: at a moment such as `pre-install`, by its weight. Clearing comes after all of those."""

    moment: str
    weight: int
    clears: bool = False


@dataclass
class PreviewedObject:
    """`diff` is empty once a preview has grown too long."""

    action: str
    kind: str
    namespace: str
    name: str
    diff: str


@dataclass
class ChartPreview:
    """The objects of a HelmRelease's chart that will differ, or the `problem` that keeps them from being known."""

    release: str
    chart: str = ""
    old_version: str = ""
    new_version: str = ""
    objects: list[PreviewedObject] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    problem: str = ""


@dataclass
class Change:
    """`before` and `after` are as a person may see them, with secrets masked."""

    intent: Intent
    owner: KustomizationRef
    before: Manifest | None = None
    after: Manifest | None = None
    previous_owner: KustomizationRef | None = None
    confirmation: str = ""
    is_routine: bool = False
    """Whether automation may give the confirmation: only to replace a Job that has finished."""
    notes: list[str] = field(default_factory=list)
    warnings: tuple[str, ...] = ()
    """Our own. The server's are apart, as they become findings."""
    server_warnings: tuple[str, ...] = ()
    findings: list[Finding] = field(default_factory=list)
    validated: bool = True
    restarts: bool = False
    follows: set[ObjectKey] = field(default_factory=set)
    """The ConfigMaps and Secrets that must be written before it."""
    advice: str = ""
    """The one of `notes` that is said of any other tool, and gives way where more is known."""
    turn: Turn | None = None
    previews: list[ChartPreview] = field(default_factory=list)
    """What it does to the charts of Flux's HelmReleases."""

    @property
    def key(self) -> ObjectKey:
        return self.intent.key

    @property
    def action(self) -> Action:
        return self.intent.action

    @property
    def is_blocked(self) -> bool:
        return any(each.effect == "block" for each in self.findings)


@dataclass(frozen=True)
class Remembered:
    """An object that is as its manifest says, as the inventory should remember it."""

    entry: Owned
    manifest: Manifest

    @classmethod
    def of(
        cls, installation: Installation, entry: Owned, manifest: Manifest, live: Manifest, *, holds_all: bool
    ) -> Self:
        """Unless our fields are all that the manifest sets, their fingerprint proves nothing, and none is kept."""
        entry = replace(
            entry,
            api_version=manifest["apiVersion"],
            uid=live["metadata"]["uid"],
            manifest_name=installation.name(manifest),
            live_fingerprint=installation.fingerprint(live, our_fields(live)) if holds_all else "",
            resource_version=live["metadata"]["resourceVersion"],
        )
        return cls(entry, manifest)


def _spec(instances: Mapping[str, ResolvedInstance], ref: KustomizationRef) -> ResolvedKustomization | None:
    instance = instances.get(ref.instance)
    return next((k for k in instance.kustomizations if k.name == ref.kustomization), None) if instance else None
