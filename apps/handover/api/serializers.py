from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from pilotage.handover.advice import next_step
from pilotage.handover.standings import Standing, State


def _refs(help_text: str, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text, **options)


class FluxObjectSerializer(serializers.Serializer[Any]):
    group = serializers.CharField()
    kind = serializers.CharField()
    namespace = serializers.CharField()
    name = serializers.CharField()


class FluxInstanceSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    objects = FluxObjectSerializer(many=True)


class FluxKustomizationSerializer(serializers.Serializer[Standing]):
    namespace = serializers.CharField(source="kustomization.key.namespace")
    name = serializers.CharField(source="kustomization.key.name")
    source_ref = serializers.CharField(source="kustomization.source")
    path = serializers.CharField(source="kustomization.path")
    state = serializers.CharField(help_text=f"One of {', '.join(f'`{each}`' for each in State)}.")
    order = serializers.IntegerField(allow_null=True, help_text="Its round, from 1, while it is still to go.")
    next_step = serializers.SerializerMethodField()
    can_hand_over = serializers.BooleanField()
    can_give_back = serializers.BooleanField()
    waits_for = _refs("Those to hand over first. Kustomizations are named as `namespace/name`.")
    together_with = _refs("Those that share an instance with it, and so go in the same plan.")
    parents = _refs("Those that apply it.")
    manages_itself = serializers.BooleanField()
    depends_on = _refs("Its `dependsOn`.", source="kustomization.depends_on")
    instances = serializers.SerializerMethodField(help_text="Its inventory, by the instance that renders it.")
    unrendered = FluxObjectSerializer(many=True, help_text="The rest of its inventory, but for Kustomizations.")

    def get_next_step(self, standing: Standing) -> str:
        return next_step(standing, has_left=self.context["has_left"])

    @extend_schema_field(FluxInstanceSerializer(many=True))
    def get_instances(self, standing: Standing) -> Any:
        shares = [{"name": name, "objects": keys} for name, keys in standing.instances.items()]
        return FluxInstanceSerializer(shares, many=True).data
