"""groups/*.yaml: instances and values that similar clusters share."""

from typing import Literal

from pydantic import Field

from pilotage.project.schema.base import Document, Metadata, Model
from pilotage.project.schema.cluster import Instance
from pilotage.project.schema.scheduling import Scheduling


class GroupSpec(Model):
    description: str | None = None
    """What its clusters have in common."""
    values: dict[str, str] = Field(default={}, repr=False)
    """Values for every instance on its clusters that declares a variable of that name."""
    scheduling: Scheduling | None = None
    """Scheduling for every workload. A cluster's own is merged over it."""
    templates: tuple[Instance, ...] = ()
    """Instances for each of its clusters. A cluster's entry of the same name is merged over one."""


class GroupDocument(Document):
    """A file in the folder `groups`. A cluster joins it by naming it in `groups`."""

    kind: Literal["Group"]
    """The kind of document."""
    metadata: Metadata
    """The group's name."""
    spec: GroupSpec = Field(default_factory=GroupSpec)
    """What its clusters share."""
