"""Mapping secrets from Python, with no server."""

import base64
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from pilotage.objects import Manifest
from pilotage.secrets.connector import Connector, Context, connect
from pilotage.secrets.injection import inject
from pilotage.secrets.layers import check_injection_spec, check_provider_spec, flatten
from pilotage.secrets.mapping import InjectionSpec, ManagerSpec, ProviderSpec, Rules, SecretSpec
from pilotage.secrets.recipe import SecretRecipe
from pilotage.secrets.references import Outcome, Reference, SecretError, SecretValue, parse
from pilotage.secrets.wiring import wire

Connectors = Mapping[str, Connector[Any]]


@dataclass(frozen=True)
class Effect:
    """A Secret to apply, and the secrets that filled it. `expiries` is by secret."""

    namespace: str
    name: str
    keys: tuple[str, ...]
    secrets: tuple[str, ...]
    warnings: tuple[str, ...]
    expiries: dict[str, datetime]
    manifest: Manifest = field(repr=False)


@dataclass(frozen=True)
class ResolvedSecret:
    provider: ProviderSpec
    value: SecretValue = field(repr=False)


class Manager:
    """Connectors, providers, secrets and injections by name. It reads stores, and writes nothing anywhere.

    One that is laid `over` another has all that the other has, and may replace any of it by name.
    """

    def __init__(
        self,
        name: str = "default",
        *,
        over: "Manager | None" = None,
        default_connector: str = "",
        default_provider: str = "",
        rules: Rules | None = None,
    ) -> None:
        self.name, self.over, self.rules = name, over, rules or Rules()
        self.default_connector, self.default_provider = default_connector, default_provider
        self._connectors: dict[str, Callable[[], AbstractContextManager[Connector[Any]]]] = {}
        self._providers: dict[str, ProviderSpec] = {}
        self._secrets: dict[str, SecretSpec] = {}
        self._injections: list[InjectionSpec] = []
        if over and name in (each.name for each in over._layers()):
            raise SecretError(f"A manager called `{name}` lies under this one. Give this one another name.")

    @property
    def spec(self) -> ManagerSpec:
        """Its own mappings as a pydantic model, with no value and no connector's settings."""
        fields = {
            "name": self.name,
            "default_connector": self.default_connector,
            "default_provider": self.default_provider,
            "rules": self.rules,
            "providers": [*self._providers.values()],
            "secrets": [*self._secrets.values()],
            "injections": self._injections,
        }
        return parse(ManagerSpec, fields, f"The manager `{self.name}`")

    def add_connector(
        self, name: str, type: str | Connector[Any] = "", *, context: Context | None = None, **settings: Any
    ) -> Self:
        """`type` is `name` unless given. It may be a connector that is made already, which the caller closes.

        `context` has the files or the cluster that a connector such as `sops` or `kubernetes` reads.
        """
        self._refuse_repeat("connector", name, self._connectors)
        if isinstance(type, Connector):
            self._connectors[name] = lambda: nullcontext(type)
        else:
            with connect(type or name, settings, context) as made:
                if made.per_cluster and made.context.files is None and made.context.get_object is None:
                    raise SecretError(
                        f"The connector `{name}` was given nothing to read from. Pass `context=Context(files=...)` "
                        "for files, or `context=Context(get_object=...)` for a cluster."
                    )
            self._connectors[name] = lambda: connect(type or name, settings, context)
        return self

    def add_provider(
        self, name: str, type: str = "opaque", *, secret_name: str = "", namespace: str = "default", **options: Any
    ) -> Self:
        """The Secret is called `name` unless `secret_name` is given."""
        self._refuse_repeat("provider", name, self._providers)
        fields = {"name": name, "type": type, "secret_name": secret_name or name, "namespace": namespace}
        provider = parse(ProviderSpec, fields | {"options": options}, f"The provider `{name}`")
        check_provider_spec(provider)
        self._providers[name] = provider
        return self

    def add_secret(self, name: str, **fields: str) -> Self:
        """The fields are `connector`, `path`, `key`, `version`, `provider` and `fills`."""
        self._refuse_repeat("secret", name, self._secrets)
        self._secrets[name] = parse(SecretSpec, fields | {"name": name}, f"The secret `{name}`")
        return self

    def inject(self, secret: str = "", strategy: str = "", **fields: Any) -> Self:
        """The fields are `provider`, `instance`, `kind`, `workload` and `container`, and the strategy's `options`."""
        fields |= {"secret": secret, "strategy": strategy, "container": str(fields.get("container", ""))}
        injection = parse(InjectionSpec, fields, "The injection")
        check_injection_spec(injection)
        self._injections.append(injection)
        return self

    def provider_for(self, secret: str) -> ProviderSpec:
        """Return the provider that a secret fills. No store is called."""
        flat = flatten(self._specs(), {name for each in self._layers() for name in each._connectors})
        if secret not in flat.secrets:
            raise SecretError(f"The manager `{self.name}` has no secret `{secret}`. Add it, or correct the name.")
        return flat.providers[flat.secrets[secret].provider][0]

    def resolve(self, secret: str) -> ResolvedSecret:
        """Read one secret's value now, and no other."""
        provider = self.provider_for(secret)
        with self._connected() as connectors:
            reference = _references(wire(self._specs(), connectors).recipes)[secret]
            return ResolvedSecret(provider, _read({secret: reference}, connectors)[reference])

    def prepare(self) -> Iterator[Effect]:
        """Read each store once, and yield every Secret. If any cannot be made, this raises and yields none."""
        with self._connected() as connectors:
            recipes = wire(self._specs(), connectors).recipes
            values = _read(_references(recipes), connectors)
        return iter([_effect(recipe, values) for recipe in recipes])

    def inject_into(self, manifests: Sequence[Manifest], instance: str = "") -> None:
        """Edit workloads in place with the injections that were declared with that `instance`. No store is called."""
        with self._connected() as connectors:
            injections = wire(self._specs(), connectors).injections
        if not injections:
            raise SecretError(f"The manager `{self.name}` has no injections. Declare one with `inject`.")
        chosen = [each for each in injections if each.instance == instance]
        if not chosen:
            calls = ", ".join(sorted({_call_for(each.instance) for each in injections}))
            raise SecretError(
                f"No injection was declared with `instance={instance!r}`, which names a set of manifests and not a "
                f"workload. Give `inject` that instance, or call one of: {calls}."
            )
        inject(chosen, manifests)

    def _layers(self) -> list["Manager"]:
        return [*(self.over._layers() if self.over else ()), self]

    def _specs(self) -> list[ManagerSpec]:
        """A manager's lone connector is its default, unless it only replaces one of a lower layer."""
        specs = []
        lower: set[str] = set()
        for each in self._layers():
            own = list(each._connectors)
            lone = own[0] if len(own) == 1 and own[0] not in lower else ""
            lower.update(own)
            specs.append(each.spec.model_copy(update={"default_connector": each.default_connector or lone}))
        return specs

    @contextmanager
    def _connected(self) -> Iterator[Connectors]:
        makers = {name: make for each in self._layers() for name, make in each._connectors.items()}
        with ExitStack() as stack:
            yield {name: stack.enter_context(make()) for name, make in makers.items()}

    def _refuse_repeat(self, noun: str, name: str, known: Mapping[str, object]) -> None:
        if name in known:
            raise SecretError(f"The manager `{self.name}` already has a {noun} `{name}`. Choose another name.")


def _call_for(instance: str) -> str:
    return f"`inject_into(manifests, {instance!r})`" if instance else "`inject_into(manifests)`"


def _references(recipes: Sequence[SecretRecipe]) -> dict[str, Reference]:
    return {name: reference for recipe in recipes for name, reference in recipe.references.items()}


def _read(references: Mapping[str, Reference], connectors: Connectors) -> dict[Reference, SecretValue]:
    batches = defaultdict(list)
    for name, reference in references.items():
        if reference.connector not in connectors:
            raise SecretError(f"The secret `{name}` needs the connector `{reference.connector}`. Add it.")
        batches[reference.connector].append(reference)
    outcomes: dict[Reference, Outcome] = {}
    for connector, batch in batches.items():
        outcomes |= connectors[connector].resolve(batch)
    values = {}
    for name, reference in references.items():
        if isinstance(outcome := outcomes[reference], SecretError):
            outcome.args = (f"The secret `{name}` cannot be read from `{reference.connector}`. {outcome}",)
            raise outcome
        values[reference] = outcome
    return values


def _effect(recipe: SecretRecipe, values: Mapping[Reference, SecretValue]) -> Effect:
    built, references = recipe.build(values), recipe.references
    manifest = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": recipe.name, "namespace": recipe.namespace},
        "type": recipe.type,
        "data": {key: base64.b64encode(value).decode() for key, value in built.data.items()},
    }
    expiries = {name: built.expiries[each] for name, each in references.items() if each in built.expiries}
    return Effect(recipe.namespace, recipe.name, (*built.data,), (*references,), built.warnings, expiries, manifest)
