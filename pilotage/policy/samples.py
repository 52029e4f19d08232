"""Objects as a person pastes or saves them, to try policies on."""

from pilotage import kyaml
from pilotage.objects import SECRET, Manifest, group_kind
from pilotage.render.checks import check_metadata, encode_secret
from pilotage.render.kinds import Kinds
from pilotage.render.manifests import read_objects
from pilotage.render.namespaces import place
from pilotage.render.result import RenderError


def read_samples(source: str | bytes, file: str) -> list[Manifest]:
    """Return them as the API server would take them. One that names no namespace is in `default`."""
    manifests: list[Manifest] = kyaml.load_all(kyaml.dump_all(read_objects(source, file)))
    kinds = Kinds(manifests)
    for manifest in manifests:
        try:
            check_metadata(manifest)
            if group_kind(manifest) == SECRET:
                encode_secret(manifest)
        except RenderError as error:
            raise RenderError(str(error), file) from None
        place(manifest, "default", kinds)
    return manifests
