"""A rendered object in the form in which Flux is to arrive at it."""

import base64
import copy
from collections.abc import Collection

from pilotage.flux.literals import FIELDS
from pilotage.flux.model import FluxError
from pilotage.flux.secrets import drop_exemption, hidden_text
from pilotage.flux.variables import AsIs, Variables, with_texts
from pilotage.objects import SECRET, Manifest, ObjectKey, canonical, dig, group_kind
from pilotage.project.exemption import EXEMPTION, is_exempt
from pilotage.render.sealer import TextRecipe
from pilotage.secrets.sealing import SEAL, without_seal


def wanted_form(
    rendered: Manifest, built: Manifest, variables: Variables, untouched: Collection[tuple[str, str]]
) -> Manifest:
    """`built` is the object before substitution, and `untouched` the entries of a Secret that no patch may quote."""
    recipes = {name: TextRecipe.model_validate(each) for name, each in (dig(rendered, SEAL, "texts") or {}).items()}
    hidden = {name: hidden_text(recipe) for name, recipe in recipes.items()}
    shaped = copy.deepcopy(without_seal(rendered))
    if group_kind(shaped) == SECRET:
        _shape_secret(shaped, built, variables.on(built), recipes, untouched)
    wanted: Manifest = with_texts(shaped, lambda text: hidden.get(text, text))
    if is_exempt(wanted) and not is_exempt(built):
        drop_exemption(wanted)
    if isinstance(built.get("sops"), dict):
        wanted["sops"] = with_texts(built["sops"], AsIs)
        # Flux decrypts first, and would then substitute into what it has decrypted.
        if variables.on(built) and b"$" not in canonical(built | {"sops": None}):
            wanted["metadata"].setdefault("annotations", {})[EXEMPTION] = "disabled"
    return wanted


def _shape_secret(
    secret: Manifest,
    built: Manifest,
    variables: Variables,
    recipes: dict[str, TextRecipe],
    untouched: Collection[tuple[str, str]],
) -> None:
    """A render moves `stringData` into `data`. Flux leaves that to the server, so it is moved back."""
    data = secret.pop("data", {})
    # A value that is not traced to where it is written would be quoted in a patch.
    if group_kind(built) != SECRET:
        raise FluxError(f"the kind or apiVersion of {ObjectKey.of(secret)} is a variable. Write it out.")
    for _, key in untouched:
        if not (isinstance(name := variables.result(key), str) and name in data):
            raise FluxError(f"Flux would misread the key `{key}` of {ObjectKey.of(secret)}. Write the key out.")
    written = {variables.result(key): (field, key) for field in FIELDS for key in _keys(built, field)}
    for name, value in data.items():
        field, key = written.get(name, ("data", name))
        if (field, key) in untouched:
            value = AsIs(built[field][key])
        elif value in recipes:
            field = "stringData" if recipes[value].form == "bytes" else "data"
        elif field == "stringData":
            value = base64.b64decode(value).decode()
        secret.setdefault(field, {})[name] = value


def _keys(secret: Manifest, field: str) -> list[str]:
    return [key for key in secret.get(field) or () if isinstance(secret[field], dict)]
