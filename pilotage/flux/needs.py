"""The Secrets that one Kustomization needs, and where it falls short."""

from collections.abc import Iterator

from pilotage.flux import health, releases
from pilotage.flux.fitting import Fit
from pilotage.flux.model import Key, Limit, NeededSecret
from pilotage.flux.secrets import key_of
from pilotage.flux.units import Unit
from pilotage.flux.variables import AsIs, is_fragile, names_in
from pilotage.objects import SECRET, Manifest, ObjectKey, group_kind, texts_in
from pilotage.wording import listed

SOPS_SECRET = "sops-age"


def needed_secrets(unit: Unit, fit: Fit) -> Iterator[NeededSecret]:
    namespace = unit.defaults.flux_namespace
    if keys := keys_of(unit, fit):
        yield NeededSecret(namespace, values_secret(unit), keys)
    if is_encrypted(fit):
        yield NeededSecret(namespace, SOPS_SECRET, (Key("age.agekey", "the age key that decrypts the SOPS manifests"),))


def limits_of(unit: Unit, fit: Fit) -> Iterator[Limit]:
    spec, subject = unit.spec, str(unit)
    if fit.differences:
        message = f"Flux's objects will differ from Pilotage's in {listed(fit.differences)}."
        yield Limit("difference", subject, message)
    if spec.chart:
        yield from releases.limits_of(unit, has_secrets=bool(keys_of(unit, fit)))
    if quoted := [str(ObjectKey.of(each)) for each in fit.wanted if any(map(is_fragile, _hidden_texts(each)))]:
        message = (
            f"Flux reads the secrets in {listed(quoted)} as part of the YAML around them. "
            "Keep quotes, backslashes, `: ` and ` #` out of their values."
        )
        yield Limit("secrets", subject, message)
    if spec.substitute != "none" and (plain := list(_plain_in_secrets(unit, fit))):
        message = f"The values of {listed(plain)} go into a Secret and are in the export. Mark them `sensitive`."
        yield Limit("secrets", subject, message)
    yield from health.limits_of(unit, fit.wanted)


def values_secret(unit: Unit) -> str:
    return f"{unit.name}-values"


def is_encrypted(fit: Fit) -> bool:
    return any("sops" in each for each in fit.wanted)


def _hidden_texts(manifest: Manifest) -> list[str]:
    return [text for _, text in texts_in(manifest) if isinstance(text, AsIs) and "${" in text]


def keys_of(unit: Unit, fit: Fit) -> tuple[Key, ...]:
    used = names_in([text for each in fit.wanted for text in _hidden_texts(each)])
    own = (key_of(each) for each in unit.spec.values.values() if each.is_secret and each.name in used)
    return (*own, *fit.keys.values())


def _plain_in_secrets(unit: Unit, fit: Fit) -> Iterator[str]:
    values = (each.get(field) for each in fit.built if group_kind(each) == SECRET for field in ("data", "stringData"))
    used = names_in([text for each in values for _, text in texts_in(each) if "\n" not in text and text[:2] == "${"])
    return (
        name for name in fit.values if name in used and unit.spec.values[name].type == "generic" and name != "quote"
    )
