"""cluster.yaml: a cluster, its values and its instances."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from pilotage.project.schema.base import Document, Flag, FreeForm, Metadata, Model, Name, ShortText
from pilotage.project.schema.cluster_secrets import ClusterSecrets
from pilotage.project.schema.flux import FluxSettings, GithubRepository, GitRepository, OciRepository
from pilotage.project.schema.nodes import NodeDefaults
from pilotage.project.schema.overlays import Overlay
from pilotage.project.schema.project import Defaults
from pilotage.project.schema.scheduling import Scheduling
from pilotage.project.schema.sign_in import SignIn
from pilotage.project.schema.template import Kustomization, PreservationMode

MAX_GROUPS = 20


class PreservationOverride(Model):
    mode: PreservationMode
    """Replaces the template's mode."""
    keep_resources: tuple[str, ...] | None = None
    """The kinds that mode `custom` keeps. Without it, the template's list."""


class KustomizationOverride(Overlay):
    """What one instance changes in one kustomization. Each field but `scheduling` replaces the template's."""

    enabled: Flag | None = None
    """Whether it deploys."""
    path: str | None = None
    """Another folder, from the template's folder; with a leading `/`, from the project's root."""
    preservation: PreservationOverride | None = None
    """What stays when it is removed or disabled."""
    scheduling: Scheduling | None = None
    """Merged over the instance's scheduling."""


_FLAG_FORMS = {
    None: KustomizationOverride(),
    True: KustomizationOverride(enabled=True),
    False: KustomizationOverride(enabled=False),
}


def _override_form(value: Any) -> str:
    return "<fields>" if isinstance(value, dict | list | KustomizationOverride) else "<flag>"


_OverrideOrFlag = Annotated[
    Annotated[KustomizationOverride, Tag("<fields>")] | Annotated[Flag, Tag("<flag>")],
    Discriminator(_override_form),
]


class Instance(Model):
    """A template on this cluster."""

    name: Name
    """The instance's name, unique in the cluster."""
    template: Name | None = None
    """The template that it uses, if not the one called `name`."""
    enabled: Flag = True
    """Whether it deploys."""
    values: dict[str, str] = Field(default={}, repr=False)
    """Values for the template's variables. They beat the cluster's."""
    scheduling: Scheduling | None = None
    """Merged over the cluster's scheduling."""
    kustomizations: dict[str, _OverrideOrFlag] = {}
    """Changes to the template's kustomizations, by name. `true` or `false` alone sets `enabled`."""

    @property
    def template_name(self) -> str:
        return self.template or self.name

    def override(self, kustomization: str) -> KustomizationOverride:
        """Return the changes to a kustomization, in whichever form they are written, if at all."""
        written = self.kustomizations.get(kustomization)
        return written if isinstance(written, KustomizationOverride) else _FLAG_FORMS[written]

    def deploys(self, kustomization: Kustomization) -> bool:
        enabled = self.override(kustomization.name).enabled
        return self.enabled and (kustomization.enabled if enabled is None else enabled)


class Plugin(Model):
    name: str
    """The plugin's name."""
    config: FreeForm = Field(default={}, repr=False)
    """The plugin's settings."""


class ClusterMetadata(Metadata):
    code: ShortText | None = None
    """A short name, unique in the project, that commands take in place of the name."""
    context: ShortText | None = None
    """The cluster's context in a kubeconfig."""
    description: str | None = None
    """What the cluster is for."""
    environment: ShortText | None = None
    """The environment that it belongs to, such as `production`."""
    region: ShortText | None = None
    """Where it runs."""
    timezone: ShortText | None = None
    """Its time zone, such as `Europe/Paris`."""
    labels: dict[str, str] = {}
    """Labels to find and group clusters by."""


class ClusterSpec(Model):
    code: ShortText | None = None
    """The older place of `metadata.code`."""
    domain: str | None = None
    """Has no effect."""
    git: GitRepository | None = None
    """The git repository that holds the project."""
    github: GithubRepository | None = None
    """The GitHub repository that holds the project."""
    oci: OciRepository | None = None
    """The registry from which Flux pulls the project."""
    defaults: Defaults = Field(default_factory=Defaults)
    """Key by key, these beat the project's defaults."""
    groups: tuple[Name, ...] = Field(default=(), max_length=MAX_GROUPS)
    """The groups whose instances and values it takes. A later one beats an earlier, and the cluster beats them all."""
    values: dict[str, str] = Field(default={}, repr=False)
    """Values for every instance that declares a variable of that name."""
    scheduling: Scheduling | None = None
    """Scheduling for every workload."""
    nodes: tuple[str, ...] | None = None
    """Files or folders of nodes, from the cluster's folder. Without it, `nodes/` and `nodes.yaml`."""
    node_defaults: NodeDefaults = Field(default_factory=NodeDefaults)
    """Settings for every node."""
    plugins: tuple[Plugin, ...] = ()
    """Kustodian plugins. `k0s` has the settings of k0sctl.yaml. Plans do not act on them."""
    templates: tuple[Instance, ...] = ()
    """The instances. Only templates listed here deploy."""
    secrets: ClusterSecrets = ()
    """Secrets to make from environment variables, or the settings of secret stores."""
    sign_in: SignIn = Field(default_factory=SignIn)
    """Where the `auth` of its kustomizations is delivered."""
    flux: FluxSettings | None = None
    """Settings for Flux itself. Plans do not act on them."""


class ClusterDocument(Document):
    """A file cluster.yaml, in a folder of its own under `clusters`."""

    kind: Literal["Cluster"]
    """The kind of document."""
    metadata: ClusterMetadata
    """The cluster's name and description."""
    spec: ClusterSpec = Field(default_factory=ClusterSpec)
    """Its instances, values and nodes."""
