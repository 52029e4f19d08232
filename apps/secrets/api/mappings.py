"""A manager as one document, which is sent as it is read. The engine's models check what the fields hold."""

import hashlib
from typing import Any, get_args

from rest_framework import serializers

from apps.base.api.serializers import Body
from apps.secrets.models import Manager
from pilotage.objects import canonical
from pilotage.secrets.mapping import InjectionSpec, Rule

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


class InjectionFields(Body):
    secret = _text("If empty, all of the provider's Secret.")
    provider = _text("If empty, that of the secret, or the default one.")
    strategy = _text("If empty, the provider's usual one.")
    instance = serializers.CharField(help_text="The instance that holds the workload.")
    kind = _text("The workload's kind.")
    workload = _text("If empty, the instance's only one of that kind or, with no kind, its only Deployment.")
    container = _text("A name, or an index. If empty, the first.")
    options = _options()


class InjectionSerializer(InjectionFields):
    id = serializers.CharField(read_only=True, help_text="Made from its other fields, so it changes only with them.")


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
    spec, scope = manager.spec(), {name: getattr(manager, name) for name in SCOPE}
    injections = [each.model_dump() | {"id": id_of(each)} for each in spec.injections]
    return ManagerSerializer(spec.model_dump() | scope | {"injections": injections}).data


def id_of(injection: InjectionSpec) -> str:
    return hashlib.sha256(canonical(injection.model_dump(exclude_defaults=True))).hexdigest()[:16]
