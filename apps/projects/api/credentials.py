"""Credentials for git servers, web servers and registries. No answer holds a secret."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import Right, require
from apps.base.api.endpoints import Endpoint, ListEndpoint
from apps.base.api.serializers import Body, MapField, optional_text
from apps.projects import actions
from apps.projects.models import Credential, Project

CREDENTIALS = Credential.objects.prefetch_related("projects")


class CredentialSerializer(serializers.ModelSerializer[Credential]):
    holds = serializers.ListField(child=serializers.CharField(), help_text="Which of its secret fields are set.")
    projects = serializers.ListField(child=serializers.CharField(), source="project_names")

    class Meta:
        model = Credential
        fields = [
            *["name", "address", "username", "known_hosts", "authority", "token_host"],
            *["holds", "projects", "updated_at"],
        ]


class CredentialEdit(Body):
    address = serializers.CharField(required=False, help_text="A host, with a port and a path if need be.")
    projects = serializers.ListField(child=serializers.CharField(), required=False, help_text="Those that may use it.")
    username = optional_text()
    password = optional_text("A password or a token.")
    headers = MapField(required=False, help_text="For archives and chart repositories.")
    ssh_key = optional_text("A private key with no passphrase.")
    known_hosts = optional_text("The SSH server's keys, as `ssh-keyscan` prints them.")
    authority = optional_text("The PEM of a private certificate authority.")
    token_host = optional_text("Where a registry hands out its tokens, if on another host.")


class NewCredential(CredentialEdit):
    name = serializers.CharField()
    address = serializers.CharField(help_text="A host, with a port and a path if need be.")


class _CredentialEndpoint(Endpoint):
    serializer_class = CredentialSerializer

    def fields(self, body: type[Body]) -> dict[str, Any]:
        require(self.user, Right.ADMINISTER)
        fields = self.read(body)
        if "projects" in fields:
            fields["projects"] = [self.find(Project.objects.all(), name=name) for name in fields["projects"]]
        return fields


class Credentials(_CredentialEndpoint, ListEndpoint):
    """Credentials for sources and registries, by name. Only an admin of everything sees any."""

    queryset = CREDENTIALS
    search_fields = ["name", "address"]

    @extend_schema(request=NewCredential, responses={201: CredentialSerializer})
    def post(self, request: Request) -> Response:
        """Store a credential. It is used for every address below its own, by the projects that it names."""
        return Response(
            CredentialSerializer(actions.create_credential(self.user, **self.fields(NewCredential))).data, 201
        )


class OneCredential(_CredentialEndpoint):
    def get(self, request: Request, name: str) -> Response:
        """A credential, without its secrets."""
        return Response(CredentialSerializer(self.find(CREDENTIALS, name=name)).data)

    @extend_schema(request=CredentialEdit)
    def patch(self, request: Request, name: str) -> Response:
        """Change the fields that are given. A new address, token host or authority needs the secrets again."""
        row = self.find(CREDENTIALS, name=name)
        actions.edit_credential(self.user, row, **self.fields(CredentialEdit))
        return Response(CredentialSerializer(row).data)

    def delete(self, request: Request, name: str) -> Response:
        """Delete a credential."""
        actions.delete_credential(self.user, self.find(CREDENTIALS, name=name))
        return Response(status=204)
