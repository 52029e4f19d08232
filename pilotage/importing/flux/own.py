"""The sources that stand for the imported tree itself, and what Flux reads through them that the tree cannot show."""

import re
from dataclasses import dataclass
from typing import Any

from pilotage.importing.workshop import Workshop
from pilotage.objects import dig
from pilotage.wording import listed

_NOT_IN_THE_TREE = {
    "include": ("adds other repositories' files with `include`", "Copy those that it needs into the tree."),
    "recurseSubmodules": (
        "has `recurseSubmodules`, and Pilotage fetches no submodule",
        "Copy their files into the tree, or make them template sources.",
    ),
    "sparseCheckout": ("has `sparseCheckout`, and here every file is read", "Check that no build takes in more."),
    "verify": ("has `verify`, and no signature of the tree is checked", "Protect the branch instead."),
}


@dataclass(frozen=True, order=True)
class Checkout:
    """What one source has Flux read in place of the tree."""

    file: str
    source: str
    repository: str
    ref: str


def without_credentials(url: str) -> str:
    """SSH needs its user, whereas that of any other address may be a token."""
    scheme, _, rest = url.partition("://") if "://" in url else ("", "", url)
    # A password may have any character that ends a host, so all is cut up to the last @ before the query.
    user, at, address = re.split(r"\?\w+=", rest)[0].rpartition("@")
    kept = f"{user.partition(':')[0]}@" if at and scheme.lower() in ("ssh", "") else ""
    return f"{scheme and scheme + '://'}{kept}{re.split('[?#]', address)[0]}"


def repository_of(spec: Any) -> str:
    """One repository has an address for HTTPS and another for SSH."""
    url = without_credentials(str(dig(spec, "url")))
    return re.sub(r"^\w+://([^/@]*@)?|(\.git)?/*$|:22(?=/)", "", url).lower()


def git_ref(spec: Any) -> tuple[str, str]:
    """Flux takes the first of these that is set."""
    asked = ((key, dig(spec, "ref", key)) for key in ("commit", "name", "semver", "tag", "branch"))
    kind, value = next(((key, str(value)) for key, value in asked if value), ("branch", "master"))
    if named := kind == "name" and re.fullmatch(r"refs/(heads|tags)/(.+)", value):
        return {"heads": "branch", "tags": "tag"}[named[1]], named[2]
    return kind, value


def checkout_of(shop: Workshop, file: str, source: str, spec: dict[str, Any]) -> Checkout:
    """List what the source does beyond reading the tree's files. `source` starts with its kind."""
    for key, (reason, advice) in _NOT_IN_THE_TREE.items():
        if spec.get(key):
            shop.note(file, f"{source} {reason}.", advice)
    if source.startswith("GitRepository"):
        kind, value = git_ref(spec)
        is_held_back = kind != "branch"
    else:
        kind = next((key for key in ("digest", "semver") if dig(spec, "ref", key)), "tag")
        value, is_held_back = dig(spec, "ref", kind) or "latest", kind != "tag"
    ref = f"`{kind}: {value}`".replace("\0", "")
    if is_held_back:
        reason = f"Flux reads {source} at {ref}, and the project is built from the files that were imported."
        shop.note(file, reason, "Import that very version, or look for the difference in the first plan.")
    return Checkout(file, source, repository_of(spec).replace("\0", ""), ref)


def note_differing(shop: Workshop, checkouts: set[Checkout]) -> None:
    are_apart = len({each.repository for each in checkouts}) > 1
    places = {each: f"{each.ref} of {each.repository}" if are_apart else each.ref for each in checkouts}
    for each, place in places.items():
        if others := sorted(set(places.values()) - {place}):
            reason = (
                f"Flux reads {each.source} at {place}, and elsewhere {listed(others)}. "
                "Here they are all built from the one tree that was imported."
            )
            shop.note(each.file, reason, "Import each on its own, or look for the difference in the first plan.")
