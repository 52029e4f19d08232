from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.base.api.endpoints import Endpoint
from apps.base.api.serializers import Body, MapField
from apps.projects import actions
from apps.projects.api.projects import PROJECTS
from apps.projects.api.templates import TemplateDetailSerializer
from pilotage.project.editing import NewChart


def _optional(help_text: str, *, trims: bool = True) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, trim_whitespace=trims, help_text=help_text)


class NewChartBody(Body):
    name = serializers.CharField(help_text="The template's name.")
    repository = serializers.CharField(help_text="The URL of a Helm repository, or an `oci://` address.")
    chart = _optional("The chart's name. Without it, the last part of an `oci://` address.")
    version = _optional("Without it, the newest.")
    namespace = _optional("The release's namespace.")
    release = _optional("The release's name, if not each instance's.")
    values = _optional("YAML text. Each `${name}` in it becomes a variable.", trims=False)
    defaults = MapField(required=False, help_text="By variable.")
    sensitive = serializers.ListField(child=serializers.CharField(), required=False, help_text="Variables to mask.")


class ProjectCharts(Endpoint):
    @extend_schema(request=NewChartBody, responses={201: TemplateDetailSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Make a template from a Helm chart."""
        template = actions.add_chart(self.user, self.find(PROJECTS, name=name), NewChart(**self.read(NewChartBody)))
        return Response(TemplateDetailSerializer(template).data, 201)
