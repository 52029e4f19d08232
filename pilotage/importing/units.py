"""A project in the making: what each kind of tree is turned into before any file is written."""

import itertools
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

from pilotage.objects import Manifest
from pilotage.project.schema.template import SubstituteMode

DEFAULT_CLUSTER = "default"
KUSTOMIZATION = "app"
_MAX_NAME = 200


@dataclass(frozen=True)
class Variable:
    """It has a `text`, or the fields of a substitution that reads a `store`. With neither, someone must give it one."""

    text: str | None = field(default=None, repr=False)
    store: Mapping[str, str | bool] | None = None
    is_shared: bool = False
    is_unset: bool = False
    is_sensitive: bool = False
    is_assumed: bool = False
    """No file says that its store has the key."""
    is_yaml: bool = False


@dataclass(eq=False)
class Unit:
    """One build on one cluster, which becomes an instance. All paths start at the tree's root.

    With a `listing`, it builds a kustomization of ours that has those resources and the `renaming` fields.
    """

    name: str
    file: str
    folder: str
    listing: list[str] | None = None
    renaming: dict[str, str] = field(default_factory=dict)
    namespace: str | None = None
    force_namespace: bool = False
    components: list[str] = field(default_factory=list)
    patches: list[dict[str, Any]] = field(default_factory=list)
    images: list[dict[str, str]] = field(default_factory=list)
    common_metadata: dict[str, dict[str, str]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    substitute: SubstituteMode = "none"
    variables: dict[str, Variable] = field(default_factory=dict)
    versions: list[dict[str, Any]] = field(default_factory=list)
    needs: list["Unit"] = field(default_factory=list, repr=False)
    flux_needs: list[tuple[str, str]] = field(default_factory=list)
    flux: str = ""
    enabled: bool = True

    objects: list[Manifest] = field(default_factory=list, repr=False)
    """What it builds, before any value goes in."""
    read: set[str] = field(default_factory=set, repr=False)
    is_whole: bool = True
    """False while a part of it lies in a repository that was not fetched."""
    failure: tuple[str, str] | None = None
    """The file at fault, and the cause."""


Clusters = dict[str, list[Unit]]


def slug(text: str, fallback: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", text).strip(".-")[:_MAX_NAME] or fallback
    return re.sub(r"^(secret|pilotage)\.", r"\1-", name)  # Such names are kept for Pilotage's own instances.


def free_name(wanted: str, taken: Container[str], separator: str = "-") -> str:
    names = itertools.chain([wanted], (f"{wanted}{separator}{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
