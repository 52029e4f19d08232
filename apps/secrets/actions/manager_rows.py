"""Writing a manager's spec as rows."""

from collections.abc import Mapping

from apps.accounts.models import User
from apps.base.errors import ActionError
from apps.base.rows import match_rows
from apps.secrets.actions.scopes import grants_for, managers_below, projects_of
from apps.secrets.models import Connector, Injection, Manager, Provider, Secret
from pilotage.project.problems import suggest
from pilotage.secrets.mapping import InjectionSpec, ManagerSpec, ProviderSpec, SecretSpec


def with_lone_defaults(manager: Manager, spec: ManagerSpec) -> ManagerSpec:
    """Name the lone connector or provider that a secret relies on, so that adding a second changes nothing."""
    below, defaults = managers_below(manager, projects_of(manager)), {}
    has_default = spec.default_connector or any(each.default_connector_id for each in below)
    if not has_default and not all(each.connector for each in spec.secrets):
        granted = set(grants_for(manager).values_list("connector__name", flat=True))
        defaults["default_connector"] = granted.pop() if len(granted) == 1 else ""
    blank = any(not each.provider for each in spec.secrets)
    if not spec.default_provider and (blank or any(not (each.secret or each.provider) for each in spec.injections)):
        lower = set(Provider.objects.filter(manager__in=below).values_list("name", flat=True))
        own = {each.name for each in spec.providers}
        # A manager's one new provider is its default, whatever lies below it.
        names = own if own - lower else lower
        defaults["default_provider"] = names.pop() if len(names) == 1 else ""
    return spec.model_copy(update=defaults)


def connectors_named(user: User, spec: ManagerSpec, before: ManagerSpec | None) -> dict[str, Connector]:
    """A user can name those that they see, and keep those that the manager has."""
    rows = Connector.objects.visible_to(user) | Connector.objects.filter(name__in=_connector_names(before))
    known = {each.name: each for each in rows.defer("config")}
    for name in _connector_names(spec):
        if name not in known:
            step = suggest(name, known, "Ask an admin to create it, and to grant it to the project.")
            raise ActionError(f"There is no connector {name}, or you may not see it. {step}")
    return known


def write_rows(manager: Manager, spec: ManagerSpec, connectors: Mapping[str, Connector]) -> None:
    manager.name, manager.default_provider = spec.name, spec.default_provider
    manager.default_connector = connectors.get(spec.default_connector)
    for name, rule in spec.rules:
        setattr(manager, name, rule)
    manager.save()
    providers = [Provider(manager=manager, position=at, **dict(each)) for at, each in enumerate(spec.providers)]
    secrets = [
        Secret(manager=manager, position=at, **dict(each, connector=connectors.get(each.connector)))
        for at, each in enumerate(spec.secrets)
    ]
    injections = [Injection(manager=manager, position=at, **dict(each)) for at, each in enumerate(spec.injections)]
    secret_fields = [name.replace("connector", "connector_id") for name in SecretSpec.model_fields]
    match_rows(manager.providers.all(), providers, key=["name"], fields=["position", *ProviderSpec.model_fields])
    match_rows(manager.secrets.all(), secrets, key=["name"], fields=["position", *secret_fields])
    match_rows(manager.injections.all(), injections, key=["position"], fields=[*InjectionSpec.model_fields])


def _connector_names(spec: ManagerSpec | None) -> list[str]:
    names = [spec.default_connector, *(each.connector for each in spec.secrets)] if spec else []
    return list(dict.fromkeys(filter(None, names)))
