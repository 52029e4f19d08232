"""Keeping secrets out: each becomes a variable that Flux reads from a Secret, or stays encrypted by SOPS."""

import json
import re

from pilotage.flux.model import FluxError, Key
from pilotage.flux.variables import NAME, AsIs, in_flux_terms, is_bare, names_in
from pilotage.objects import Manifest, dig
from pilotage.project.exemption import EXEMPTION
from pilotage.project.resolved import Value
from pilotage.render import envsubst
from pilotage.render.envsubst import Parts, Reference
from pilotage.render.sealer import TextRecipe
from pilotage.secrets import sops
from pilotage.wording import listed

NAME_HASH = re.compile(r"-[2456789bcdfghkmt]{10}$")


def hidden_text(recipe: TextRecipe) -> AsIs:
    """Return a sealed field as Flux is to have it: its plain variables put in, and its secrets still variables."""
    for reference in recipe.references.values():
        if reference.type == "sops" and reference.address.path == sops.INLINE_PATH and reference.address.ciphertext:
            return AsIs(json.loads(reference.address.ciphertext)["value"])
    if bad := [name for name in recipe.secrets if not NAME.fullmatch(name)]:
        raise FluxError(f"Flux cannot read the secret '{bad[0]}'. Name it with ASCII letters, digits and `_`.")
    declared, source = recipe.declared, recipe.source
    parts = envsubst.parse(source) if declared is None else envsubst.parse_declared(source, declared)
    kept = _only_secrets(parts, recipe)
    if len(kept) > 2 and kept[0] == kept[-1] and kept[0] in ("'", '"') and isinstance(parts[0], Reference):
        kept = kept[1:-1]  # These quotes came from `${quote}`, and only said that it is text.
    return as_block(kept)


def _only_secrets(parts: Parts, recipe: TextRecipe) -> Parts:
    def kept(part: str | Reference) -> str | Reference:
        if isinstance(part, Reference) and any(each.name in recipe.secrets for each in envsubst.references((part,))):
            return part._replace(arguments=tuple(_only_secrets(each, recipe) for each in part.arguments))
        return "".join(envsubst.expand((part,), recipe.plain.get))

    return tuple(map(kept, parts))


def as_block(parts: Parts) -> AsIs:
    """Have Flux write the text as a YAML block, in which a value is neither typed nor parsed.

    It does so for text with a line break. `${name/<break>/}` has one, and gives the value as it is, since Flux has
    already dropped the line breaks of every value.
    """
    text = in_flux_terms(parts)
    bare = [at for at, part in enumerate(parts) if isinstance(part, Reference) and not part.operator]
    if not (bare and is_bare(text)) or text.endswith(" "):
        return AsIs(text)
    first = parts[bare[0]]
    assert isinstance(first, Reference)
    return AsIs(in_flux_terms((*parts[: bare[0]], Reference(first.name, "/", (("\n",), ())), *parts[bare[0] + 1 :])))


def lift(secret: Manifest, literals: list[tuple[str, str]], keys: dict[str, Key]) -> None:
    """Put a variable in place of each of a Secret's literals, and add it to `keys`. Base64 lets any bytes by."""
    name = NAME_HASH.sub("", secret["metadata"]["name"])
    inside = {key: sorted(names_in(secret[field][key])) for field, key in literals}
    for field, key in literals:
        del secret[field][key]
        if not secret[field]:
            del secret[field]
    for key, names in inside.items():
        variable = stem = "_".join(re.findall("[A-Za-z0-9]+", f"secret {name} {key}"))
        while variable in keys:
            variable = f"{stem}_{len(keys)}" if variable == stem else f"{variable}_"
        whole = f", as its whole text with {listed(names, most=len(names))} filled in" if names else ""
        keys[variable] = Key(variable, f"the key {key} of the Secret {name}{whole}, in base64")
        secret.setdefault("data", {})[key] = as_block((Reference(variable),))
    if literals:
        drop_exemption(secret)


def drop_exemption(manifest: Manifest) -> None:
    for field in ("annotations", "labels"):
        if dig(manifest, "metadata", field, EXEMPTION):
            del manifest["metadata"][field][EXEMPTION]


def key_of(value: Value) -> Key:
    if value.text is not None:
        return Key(value.name, "the sensitive value of this variable")
    return Key(value.name, f"the secret at {value.reference}" if value.reference else f"a secret of type {value.type}")
