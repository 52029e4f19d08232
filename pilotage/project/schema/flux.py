"""The parts of cluster.yaml that describe a Flux installation: where it pulls from, and how its controllers run."""

from typing import Annotated, Literal

from pilotage.project.schema.base import Duration, Flag, Matches, Model, Positive


class GitRepository(Model):
    owner: str
    """The repository's owner."""
    repository: str
    """The repository's name."""
    branch: str = "main"
    """The branch."""
    path: str | None = None
    """The project's folder in the repository."""


class GithubRepository(Model):
    organization: str
    """The repository's organization."""
    repository: str
    """The repository's name."""
    branch: str = "main"
    """The branch, which must be that of `git`."""


class OciRepository(Model):
    registry: Annotated[
        str, Matches(r"([A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(:[0-9]+)?", "host[:port], with no scheme or path")
    ]
    """The registry, as host[:port]."""
    repository: Annotated[str, Matches(r"[^/\s]\S*", "a repository's path, with no leading slash")]
    """The repository in the registry."""
    tag_strategy: Literal["cluster", "git-sha", "version", "manual"] = "git-sha"
    """How the artifact is tagged. `cluster` needs the cluster's `code`, and `manual` needs `tag`."""
    tag: str | None = None
    """The tag, for the strategy `manual`."""
    secret_ref: str | None = None
    """The Secret with the registry's credentials."""
    provider: Literal["aws", "azure", "gcp", "generic"] = "generic"
    """How Flux signs in to the registry."""
    insecure: Flag = False
    """Allow plain HTTP."""


class Quantities(Model):
    cpu: str | None = None
    """An amount of CPU, such as `100m`."""
    memory: str | None = None
    """An amount of memory, such as `1Gi`."""


class ControllerResources(Model):
    requests: Quantities | None = None
    """What is reserved."""
    limits: Quantities | None = None
    """The most that may be used."""


class ControllerSettings(Model):
    concurrent: Positive | None = None
    """How many reconciliations run at once."""
    requeue_dependency: Duration | None = None
    """The pause before dependencies are checked again."""
    max_retry_delay: Duration | None = None
    """The longest pause between retries."""
    feature_gates: dict[str, Flag] = {}
    """Feature gates, by name."""
    resources: ControllerResources | None = None
    """The controller's requests and limits."""
    tmpfs: Flag | None = None
    """Keep /tmp in memory."""


class KustomizeControllerSettings(ControllerSettings):
    no_remote_bases: Flag | None = None
    """Refuse remote bases."""


class Controllers(ControllerSettings):
    """Settings for all controllers. Those of a single controller beat them; feature gates merge."""

    kustomize_controller: KustomizeControllerSettings | None = None
    """Settings for kustomize-controller."""
    helm_controller: ControllerSettings | None = None
    """Settings for helm-controller."""
    source_controller: ControllerSettings | None = None
    """Settings for source-controller."""


class FluxSettings(Model):
    controllers: Controllers | None = None
    """How Flux's controllers run."""
