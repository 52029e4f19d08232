"""Nodes, lists of nodes, and the profiles that they share."""

import ipaddress
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt

from pilotage.project.scalars import typed
from pilotage.project.schema.base import Document, Flag, Metadata, Model, Name, ShortText
from pilotage.project.schema.scheduling import TaintEffect

Role = Literal["controller", "worker", "controller+worker"]

_HOST_LABEL = r"[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?"
# A name whose last part is all digits is a mistyped IP address.
_HOST_NAME = re.compile(rf"({_HOST_LABEL}\.)*(?![0-9]+\.?$){_HOST_LABEL}\.?")


def _address(text: str) -> str:
    if not _HOST_NAME.fullmatch(text):
        try:
            ipaddress.ip_address(text)
        except ValueError:
            raise ValueError("must be an IP address or a host name") from None
    return text


class Ssh(Model):
    """How a node is reached. Key by key, a node's settings beat the defaults."""

    user: str | None = None
    """The user to sign in as."""
    key_path: str | None = None
    """The path of the private key."""
    known_hosts_path: str | None = None
    """The path of a known_hosts file."""
    port: Annotated[StrictInt, Field(ge=1, le=65535), BeforeValidator(typed)] | None = None
    """The SSH port."""
    disable_multiplexing: Flag | None = None
    """Open a new connection for each command."""


class Taint(Model):
    key: str
    """The taint's key."""
    value: str | None = None
    """The taint's value."""
    effect: TaintEffect
    """What happens to pods that do not tolerate it."""


class NodeTraits(Model):
    labels: dict[str, str] = {}
    """Labels. A key without `/` gets the label prefix."""
    taints: tuple[Taint, ...] = ()
    """Taints, each with its own key and effect."""
    annotations: dict[str, str] = {}
    """Annotations."""


class NodeSpec(NodeTraits):
    role: Role
    """What the node runs."""
    address: Annotated[ShortText, AfterValidator(_address)]
    """An IP address or a host name."""
    profile: Name | None = None
    """A NodeProfile. Key by key, the node's own labels, taints and annotations beat the profile's."""
    ssh: Ssh | None = None
    """How the node is reached."""


class NodeMetadata(Metadata):
    cluster: str
    """The cluster's name, for readers. The folder decides where the node belongs."""


class NodeDocument(Document):
    """One machine of a cluster."""

    kind: Literal["Node"]
    """The kind of document."""
    metadata: NodeMetadata
    """The node's name and cluster."""
    spec: NodeSpec
    """The node's role, address and traits."""


class NodeDefaults(Model):
    label_prefix: str | None = None
    """The prefix of label keys that have no `/`. Without it, `kustodian.io`."""
    ssh: Ssh | None = None
    """SSH settings for every node."""


class ListedNode(NodeSpec):
    name: Name
    """The node's name."""


class NodeListMetadata(Model):
    cluster: str
    """The cluster's name, for readers. The folder decides where the nodes belong."""


class NodeListSpec(NodeDefaults):
    nodes: tuple[ListedNode, ...]
    """The nodes."""


class NodeListDocument(Document):
    """Several machines of a cluster, in one document."""

    kind: Literal["NodeList"]
    """The kind of document."""
    metadata: NodeListMetadata
    """The cluster."""
    spec: NodeListSpec
    """The nodes and their defaults."""


class NodeProfileSpec(NodeTraits):
    name: str | None = None
    """A name to show."""
    description: str | None = None
    """What the profile is for."""


class NodeProfileDocument(Document):
    """Labels, taints and annotations that nodes share, in the `profiles` folder."""

    kind: Literal["NodeProfile"]
    """The kind of document."""
    metadata: Metadata
    """The profile's name."""
    spec: NodeProfileSpec
    """What the profile gives to its nodes."""
