"""The variables that each kustomization of a template receives, with the values that the template gives them."""

from collections.abc import Mapping

from pilotage.project.resolved import Origin, Value
from pilotage.project.schema.substitutions import PLAIN_TYPES, Substitution, VersionEntry
from pilotage.project.schema.template import Kustomization, TemplateSpec

NAMESPACE = "namespace"


def declared_values(spec: TemplateSpec, literals: Mapping[str, str]) -> dict[str, dict[str, Value]]:
    """Return values by kustomization, then by name. One that has no text and no store must come from the cluster."""
    substitutions = [each for kustomization in spec.kustomizations for each in kustomization.substitutions]
    # An instance has one value for each name, so what is secret in one kustomization is secret in all.
    secret = {each.name for each in substitutions if each.sensitive or each.type not in PLAIN_TYPES}
    secret |= {entry.name for entry in spec.versions if entry.sensitive}
    versions = {
        entry.name: _of_version(entry, literals.get(entry.name, entry.default), entry.name in secret)
        for entry in spec.versions
    }
    declared: dict[str, dict[str, Value]] = {}
    for kustomization in spec.kustomizations:
        values = dict(versions)
        for each in kustomization.substitutions:
            values[each.name] = _of_substitution(each, versions.get(each.name), each.name in secret)
        values[NAMESPACE] = _of_namespace(kustomization, values.get(NAMESPACE))
        declared.setdefault(kustomization.name, values)
    return declared


def is_required(value: Value) -> bool:
    return value.text is None and value.origin != "store"


def _of_version(entry: VersionEntry, text: str | None, sensitive: bool) -> Value:
    return Value(
        name=entry.name,
        text=text,
        project_text=text,
        origin="version",
        type="helm" if entry.helm and not entry.registry else "version",
        as_type=entry.as_type,
        sensitive=sensitive,
    )


def _of_substitution(substitution: Substitution, version: Value | None, sensitive: bool) -> Value:
    origin: Origin
    if substitution.type not in PLAIN_TYPES:
        # A secret's default is for when its store says that there is no such secret, which only the store can say.
        text, origin = None, "store"
    elif substitution.default is None and version:
        text, origin = version.text, "version"
    else:
        text, origin = substitution.default, "default"
    return Value(
        name=substitution.name,
        text=text,
        project_text=text,
        origin=origin,
        type=version.type if version and substitution.type == "generic" else substitution.type,
        as_type=substitution.as_type or (version.as_type if version else None),
        sensitive=sensitive,
    )


def _of_namespace(kustomization: Kustomization, declared: Value | None) -> Value:
    text = kustomization.namespace.default if kustomization.namespace else declared.text if declared else "default"
    return Value(name=NAMESPACE, text=text, project_text=text, type=NAMESPACE)
