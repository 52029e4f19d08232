from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint
from pilotage.secrets.connector import CONNECTORS
from pilotage.secrets.extensions import Registry
from pilotage.secrets.provider import PROVIDERS
from pilotage.secrets.strategy import STRATEGIES


class SecretTypeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    schema = serializers.DictField(source="options_model.model_json_schema", help_text="JSON Schema of its `options`.")


class ConnectorTypeSerializer(SecretTypeSerializer):
    schema = serializers.DictField(source="settings_model.model_json_schema", help_text="JSON Schema of its `config`.")
    address_help = serializers.CharField(help_text="What a path and a key are in this store.")
    per_cluster = serializers.BooleanField(help_text="Whether it needs a cluster to read for.")


class SecretTypesSerializer(serializers.Serializer[Any]):
    connectors = ConnectorTypeSerializer(many=True)
    providers = SecretTypeSerializer(many=True)
    strategies = SecretTypeSerializer(many=True)


class SecretTypes(Endpoint):
    @extend_schema(responses=SecretTypesSerializer, tags=["secrets"])
    def get(self, request: Request) -> Response:
        """The installed types of connectors and providers, and the strategies of injections."""
        registries: dict[str, Registry[Any]] = {
            "connectors": CONNECTORS,
            "providers": PROVIDERS,
            "strategies": STRATEGIES,
        }
        usable = {kind: each.usable().values() for kind, each in registries.items()}
        return Response(SecretTypesSerializer(usable).data)
