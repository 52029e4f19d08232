"""Where pods run and what they may use. Selectors, enums and meanings are Kubernetes', in snake_case."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictInt

from pilotage.project.scalars import typed
from pilotage.project.schema.base import Flag, Integer, Model, Positive

TaintEffect = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
WorkloadKind = Literal["Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"]
Weight = Annotated[StrictInt, Field(ge=1, le=100), BeforeValidator(typed)]


class Resources(Model):
    requests: dict[str, str] = {}
    """What is reserved, such as `cpu: 100m`."""
    limits: dict[str, str] = {}
    """The most that may be used, such as `memory: 1Gi`."""


class ContainerScheduling(Model):
    resources: Resources | None = None
    """The container's requests and limits."""


class Toleration(Model):
    key: str | None = None
    """The taint's key. Without it, every key."""
    operator: Literal["Exists", "Equal"] | None = None
    """How the value is compared."""
    value: str | None = None
    """The taint's value."""
    effect: TaintEffect | None = None
    """The taint's effect. Without it, every effect."""
    toleration_seconds: Integer | None = None
    """How long a pod stays on a node with a NoExecute taint."""


class LabelRequirement(Model):
    key: str
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label is compared."""
    values: tuple[str, ...] | None = None
    """The values to compare with."""


class LabelSelector(Model):
    match_labels: dict[str, str] | None = None
    """Labels that must all be present."""
    match_expressions: tuple[LabelRequirement, ...] | None = None
    """Conditions that must all hold."""


class TopologySpread(Model):
    max_skew: Positive
    """How uneven the spread may be."""
    topology_key: str
    """The node label that names a domain."""
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    """What happens to a pod that would break the spread."""
    label_selector: LabelSelector | None = None
    """The pods to count."""
    min_domains: Positive | None = None
    """The fewest domains to spread over."""
    match_label_keys: tuple[str, ...] | None = None
    """Labels of the pod whose values narrow the pods to count."""


class NodeRequirement(Model):
    key: str
    """The label or field."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    """How it is compared."""
    values: tuple[str, ...] | None = None
    """The values to compare with."""


class NodeTerm(Model):
    match_expressions: tuple[NodeRequirement, ...] | None = None
    """Conditions on the node's labels."""
    match_fields: tuple[NodeRequirement, ...] | None = None
    """Conditions on the node's fields."""


class PreferredNodeTerm(Model):
    weight: Weight
    """How much it counts, from 1 to 100."""
    preference: NodeTerm
    """The nodes to prefer."""


class NodeAffinity(Model):
    required: tuple[NodeTerm, ...] | None = None
    """A node must match one of these."""
    preferred: tuple[PreferredNodeTerm, ...] | None = None
    """Nodes that match these come first."""


class PodTerm(Model):
    topology_key: str
    """The node label that says what counts as the same place."""
    label_selector: LabelSelector | None = None
    """The other pods."""
    namespaces: tuple[str, ...] | None = None
    """Their namespaces, by name."""
    namespace_selector: LabelSelector | None = None
    """Their namespaces, by label."""


class PreferredPodTerm(Model):
    weight: Weight
    """How much it counts, from 1 to 100."""
    pod_affinity_term: PodTerm
    """The other pods, and what counts as the same place."""


class PodAffinity(Model):
    required: tuple[PodTerm, ...] | None = None
    """Terms that must all hold."""
    preferred: tuple[PreferredPodTerm, ...] | None = None
    """Terms that should hold."""


class Affinity(Model):
    node: NodeAffinity | None = None
    """The nodes to run on."""
    pod: PodAffinity | None = None
    """The pods to run near."""
    pod_anti: PodAffinity | None = None
    """The pods to keep away from."""


class PodScheduling(Model):
    node_selector: dict[str, str] = {}
    """Labels that a node must have."""
    priority_class: str | None = None
    """The name of a PriorityClass."""
    resources: Resources | None = None
    """Requests and limits of the container called `main`, else of the first."""
    containers: dict[str, ContainerScheduling] = {}
    """Requests and limits by container name."""
    tolerations: tuple[Toleration, ...] | None = None
    """Taints that the pods accept."""
    topology_spread: tuple[TopologySpread, ...] | None = None
    """How the pods spread over nodes or zones."""
    affinity: Affinity | None = None
    """Nodes and pods to run near or away from."""


class WorkloadScheduling(PodScheduling):
    kind: WorkloadKind | None = None
    """The workload's kind. Without it, any workload of this name."""


class Scheduling(PodScheduling):
    """Merged from cluster to instance to kustomization: maps merge by key, and everything else is replaced."""

    disabled: Flag | None = None
    """Leave the manifests' own scheduling alone."""
    workloads: dict[str, WorkloadScheduling] = {}
    """Settings for single workloads, by name."""
