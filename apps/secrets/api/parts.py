"""Changing one provider, secret or injection of a manager. Each answers with the whole manager."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint
from apps.base.api.errors import NotFoundError
from apps.secrets import actions
from apps.secrets.api.managers import MANAGERS
from apps.secrets.api.mappings import (
    InjectionSerializer,
    ManagerSerializer,
    ProviderFields,
    SecretFields,
    document_of,
    id_of,
)
from pilotage.secrets.mapping import InjectionSpec, ManagerSpec, ProviderSpec, SecretSpec
from pilotage.secrets.references import parse


class _Part(Endpoint):
    serializer_class = ManagerSerializer
    kind: str

    def edit(self, change: Callable[[tuple[Any, ...]], Iterable[Any]]) -> Response:
        """`change` gives the new entries of this kind from the present ones."""
        field = f"{self.kind}s"

        def changed(spec: ManagerSpec) -> ManagerSpec:
            return spec.model_copy(update={field: tuple(change(getattr(spec, field)))})

        manager = self.find(MANAGERS, name=self.kwargs["name"])
        return Response(document_of(actions.edit_manager(self.user, manager, changed)))

    def replace(self, entry: ProviderSpec | SecretSpec) -> Response:
        return self.edit(lambda entries: ({each.name: each for each in entries} | {entry.name: entry}).values())

    def remove(self, key: str, key_of: Callable[[Any], str] = attrgetter("name")) -> Response:
        def without(entries: tuple[Any, ...]) -> list[Any]:
            kept = [each for each in entries if key_of(each) != key]
            if len(kept) == len(entries):
                raise NotFoundError(f"The manager {self.kwargs['name']} has no {self.kind} {key}.")
            return kept

        self.edit(without)
        return Response(status=204)


class OneProvider(_Part):
    kind = "provider"

    @extend_schema(request=ProviderFields)
    def put(self, request: Request, name: str, provider: str) -> Response:
        """Add or replace a provider."""
        return self.replace(parse(ProviderSpec, self.read(ProviderFields) | {"name": provider}, "The provider"))

    def delete(self, request: Request, name: str, provider: str) -> Response:
        """Remove a provider that nothing names."""
        return self.remove(provider)


class OneSecret(_Part):
    kind = "secret"

    @extend_schema(request=SecretFields)
    def put(self, request: Request, name: str, secret: str) -> Response:
        """Add or replace a secret."""
        return self.replace(parse(SecretSpec, self.read(SecretFields) | {"name": secret}, "The secret"))

    def delete(self, request: Request, name: str, secret: str) -> Response:
        """Remove a secret that no injection names. Its value stays in the store."""
        return self.remove(secret)


class Injections(_Part):
    kind = "injection"

    @extend_schema(request=InjectionSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Add an injection, unless the manager has the same one."""
        entry = parse(InjectionSpec, self.read(InjectionSerializer), "The injection")
        return self.edit(lambda entries: entries if entry in entries else (*entries, entry))


class OneInjection(_Part):
    kind = "injection"

    def delete(self, request: Request, name: str, id: str) -> Response:
        """Remove an injection, by its `id`."""
        return self.remove(id, id_of)
