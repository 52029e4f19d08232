"""Finding a binding that could never match, which would otherwise look like a policy that all objects pass."""

from collections.abc import Iterator

from pilotage.policy.capability import Binding
from pilotage.policy.settings import Settings


def obstacles(binding: Binding, settings: Settings) -> Iterator[str]:
    yield from _of_events(binding)
    yield from _of_namespaces(binding, settings)
    filters = binding.filters
    if filters.names and all(map(filters.name_miss, filters.names)):
        yield "none of its names matches its name pattern"
    for what, marks in (("label", filters.labels), ("annotation", filters.annotations)):
        for key in {key for key, _ in marks}:
            if len({value for each, value in marks if each == key and value is not None}) > 1:
                yield f"it asks for two values of the {what} {key} at once"
    for key, value in filters.labels:
        if key in settings.ignored_labels and settings.ignored_labels[key] in (None, value):
            yield f"the module ignores objects with the label {key}"


def _of_events(binding: Binding) -> Iterator[str]:
    filters, is_admission = binding.filters, binding.action in ("mutate", "validate")
    if is_admission and not filters.operations:
        yield "it names no event. Add one, such as `.created_or_updated()`"
    if is_admission and filters.deleting and "UPDATE" not in filters.operations:
        yield "an object has a deletion timestamp only in an update. Use `.updated()`"
    if not is_admission and "/" in filters.kind.plural:
        yield f"no {filters.kind.name} is ever stored. Use `.mutate` or `.validate`"
    if binding.action == "finalize" and (filters.deleting or filters.operations == {"DELETE"}):
        yield "a finalizer must be added before its object is deleted. Use `.created_or_updated()`, or no event"


def _of_namespaces(binding: Binding, settings: Settings) -> Iterator[str]:
    filters, within = binding.filters, binding.capability.namespaces
    has_none = filters.kind.namespaced is False and filters.kind[:2] != ("", "Namespace")
    if has_none and (within or filters.namespace_miss("")):
        yield f"a {filters.kind.name} is in no namespace"
    for namespace in filters.namespaces:
        if within and namespace not in within:
            yield f"the namespace {namespace} is not one of its capability's"
        elif namespace in settings.ignored_namespaces:
            yield f"the module ignores the namespace {namespace}"
        elif filters.namespace_miss(namespace):
            yield f"its other filters leave out the namespace {namespace}"
    if within and all(filters.namespace_miss(each) or each in settings.ignored_namespaces for each in within):
        yield "each of its capability's namespaces is ignored, or left out by its filters"
