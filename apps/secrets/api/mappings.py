"""A manager as one document, which is sent as it is read. The engine's models check what the fields hold."""

from typing import Any, get_args

from rest_framework import serializers

from apps.base.api.serializers import Body
from apps.secrets.models import Manager
from pilotage.secrets.mapping import Rule

SCOPE = ("project", "environment", "cluster")


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, help_text=help_text)


def _rule(usual: str) -> serializers.CharField:
    return serializers.CharField(required=False, help_text=f"One of {', '.join(get_args(Rule))}; {usual} unless given.")


def _options() -> serializers.DictField:
    return serializers.DictField(required=False, help_text="As its schema in `secret-types/` says.")


class ProviderFields(Body):
    type = serializers.CharField(required=False, help_text="`opaque` unless given.")
    secret_name = serializers.CharField(help_text="Of the Kubernetes Secret.")
    namespace = serializers.CharField(required=False, help_text="`default` unless given.")
    options = _options()


class ProviderSerializer(ProviderFields):
    name = serializers.CharField()


class SecretFields(Body):
    connector = _text("If empty, the default one.")
    path = _text("With no path and no key, the secret's name is looked up.")
    key = _text("One field of what the path holds.")
    version = _text("If empty, the current one.")
    provider = _text("If empty, the default one.")
    fills = _text("The Secret's key, or the provider's input. If empty: its own name, or all inputs from a map.")


class SecretSerializer(SecretFields):
    name = serializers.CharField()


class InjectionSerializer(Body):
    secret = _text("If empty, all of the provider's Secret.")
    provider = _text("If empty, that of the secret, or the default one.")
    strategy = _text("If empty, the provider's usual one.")
    instance = serializers.CharField(help_text="The instance that holds the workload.")
    kind = _text("The workload's kind.")
    workload = _text("If empty, the instance's only one of that kind or, with no kind, its only Deployment.")
    container = _text("A name, or an index. If empty, the first.")
    options = _options()


class RulesSerializer(Body):
    """What happens when two secrets fill one Secret."""

    within_provider = _rule("merge")
    across_providers = _rule("error")
    across_managers = _rule("error")


class ManagerSummarySerializer(Body):
    name = serializers.CharField()
    project = serializers.CharField(required=False, allow_null=True)
    environment = serializers.CharField(required=False, allow_null=True)
    cluster = serializers.CharField(required=False, allow_null=True)


class ManagerSerializer(ManagerSummarySerializer):
    """Its scope is a cluster alone, or else a project, an environment or both."""

    default_connector = _text("If a secret relies on the only one that is granted, that is stored here.")
    default_provider = _text("If a secret relies on the only one that there is, that is stored here.")
    rules = RulesSerializer(required=False)
    providers = serializers.ListField(child=ProviderSerializer(), required=False)
    secrets = serializers.ListField(child=SecretSerializer(), required=False)
    injections = serializers.ListField(child=InjectionSerializer(), required=False)


def document_of(manager: Manager) -> Any:
    return ManagerSerializer(manager.spec().model_dump() | {name: getattr(manager, name) for name in SCOPE}).data
