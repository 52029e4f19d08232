"""What a kustomization lays over its folder, with Flux's meanings. An instance may replace each part."""

from pydantic import Field

from pilotage.project.schema.base import Model


class PatchTarget(Model):
    """Selects the objects to patch."""

    group: str | None = None
    """The API group."""
    version: str | None = None
    """The API version."""
    kind: str | None = None
    """The kind."""
    name: str | None = None
    """The name, as a regular expression."""
    namespace: str | None = None
    """The namespace, as a regular expression."""
    label_selector: str | None = None
    """A selector of labels, such as `app=web`."""
    annotation_selector: str | None = None
    """A selector of annotations."""


class Patch(Model):
    patch: str = Field(repr=False)
    """A strategic-merge or JSON 6902 patch, as text."""
    target: PatchTarget | None = None
    """The objects to patch. A strategic-merge patch with no target names its own."""


class Image(Model):
    name: str
    """The image as the manifests name it, without its tag."""
    new_name: str | None = None
    """The name to use instead."""
    new_tag: str | None = None
    """The tag to use instead."""
    digest: str | None = None
    """The digest to use instead of a tag."""


class CommonMetadata(Model):
    """Goes on each object's own metadata, never on selectors or pod templates."""

    labels: dict[str, str] = {}
    """Labels for every object."""
    annotations: dict[str, str] = {}
    """Annotations for every object."""


class Overlay(Model):
    components: tuple[str, ...] | None = None
    """Folders of kustomize components, from the kustomization's `path`."""
    patches: tuple[Patch, ...] | None = None
    """Patches to apply in the build."""
    images: tuple[Image, ...] | None = None
    """Image names, tags and digests to replace."""
    common_metadata: CommonMetadata | None = None
    """Labels and annotations for every object."""
