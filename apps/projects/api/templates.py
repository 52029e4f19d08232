from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.base.api.parsing import JSONParser
from apps.base.api.serializers import Body, MapField
from apps.projects import actions
from apps.projects.api.projects import PROJECTS
from apps.projects.models import Template, VersionEntry
from apps.projects.revisions import current_files
from pilotage.project.variables import template_variables
from pilotage.sources.limits import MAX_FILE_BYTES

TEMPLATES = Template.objects.select_related("project")


class VersionEntrySerializer(serializers.ModelSerializer[VersionEntry]):
    class Meta:
        model = VersionEntry
        fields = ["name", "kind", "follows", "default", "constraint", "tag_pattern", "exclude_prerelease"]


class VariableSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        """Not declared as attributes, because a serializer has a `default` and a `required` of its own."""
        return {
            "name": serializers.CharField(),
            "type": serializers.CharField(),
            "as_type": serializers.CharField(allow_null=True),
            "default": serializers.CharField(allow_null=True, help_text="Null when it is sensitive."),
            "required": serializers.BooleanField(),
            "sensitive": serializers.BooleanField(),
        }


class TemplateSerializer(serializers.ModelSerializer[Template]):
    project = serializers.CharField(source="project.name")
    kustomizations = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Template
        fields = ["name", "project", "folder", "kustomizations"]


class TemplateDetailSerializer(TemplateSerializer):
    variables = serializers.SerializerMethodField()
    version_entries = VersionEntrySerializer(many=True)

    class Meta(TemplateSerializer.Meta):
        fields = [*TemplateSerializer.Meta.fields, "variables", "version_entries"]

    @extend_schema_field(VariableSerializer(many=True))
    def get_variables(self, template: Template) -> Any:
        declared = current_files(template.project).templates.get(template.name)
        return VariableSerializer(template_variables(declared) if declared else [], many=True).data


class TemplateContent(Body):
    """Give `manifests`, `files` or both. Each `${name}` in them becomes a variable."""

    manifests = serializers.CharField(required=False, trim_whitespace=False, help_text="Objects, as YAML text.")
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), required=False, help_text="In a multipart body."
    )
    namespace = serializers.CharField(default="", allow_blank=True, help_text="For objects that name none.")
    defaults = MapField(required=False, help_text="By variable. In a multipart body, send parts `defaults.NAME`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        named = [(file.name, file.read()) for file in attrs.pop("files", ())]
        if text := attrs.get("manifests"):
            named.append(("manifests.yaml", text.encode()))
        if not named:
            raise serializers.ValidationError("Give the template's objects, as `manifests` or as `files`.")
        if len(dict(named)) < len(named):
            raise serializers.ValidationError({"files": ["Two files have one name. Rename one of them."]})
        return {**attrs, "manifests": dict(named)}


class NewTemplate(TemplateContent):
    name = serializers.CharField()


class TemplateFilter(filters.FilterSet):  # type: ignore[misc]
    project = filters.CharFilter("project__name")


class Templates(ListEndpoint):
    """The templates of every project."""

    queryset = TEMPLATES
    serializer_class = TemplateSerializer
    filterset_class = TemplateFilter
    search_fields = ["name"]


class ProjectTemplates(ListEndpoint):
    """A project's templates."""

    queryset = TEMPLATES
    serializer_class = TemplateSerializer
    search_fields = ["name"]
    parser_classes = [JSONParser, MultiPartParser]
    max_body_bytes = MAX_FILE_BYTES

    def get_queryset(self) -> QuerySet[Template]:
        return super().get_queryset().filter(project=self.find(PROJECTS, name=self.kwargs["name"]))

    @extend_schema(request=NewTemplate, responses={201: TemplateDetailSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Make a template from manifests."""
        project = self.find(PROJECTS, name=name)
        template = actions.put_template(self.user, project, **self.read(NewTemplate), replace=False)
        return Response(TemplateDetailSerializer(template).data, 201)


class OneTemplate(Endpoint):
    serializer_class = TemplateDetailSerializer
    parser_classes = [JSONParser, MultiPartParser]
    max_body_bytes = MAX_FILE_BYTES

    def get(self, request: Request, name: str, template: str) -> Response:
        """A template, with its variables and version entries."""
        return Response(TemplateDetailSerializer(self.find(TEMPLATES, project__name=name, name=template)).data)

    @extend_schema(request=TemplateContent)
    def put(self, request: Request, name: str, template: str) -> Response:
        """Make a template, or replace its manifests and keep its other settings."""
        saved = actions.put_template(self.user, self.find(PROJECTS, name=name), template, **self.read(TemplateContent))
        return Response(TemplateDetailSerializer(saved).data)

    def delete(self, request: Request, name: str, template: str) -> Response:
        """Remove a template that has no instances."""
        actions.remove_template(self.user, self.find(TEMPLATES, project__name=name, name=template))
        return Response(status=204)
