"""The API's description of itself. It is the same for every installation, so it needs no token."""

from functools import cache
from importlib.metadata import version
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.base.api.endpoints import Endpoint
from apps.base.api.errors import NotFoundError, error_response


class RootSerializer(serializers.Serializer[Any]):
    version = serializers.CharField()
    schema = serializers.CharField()
    docs = serializers.CharField()


class Root(Endpoint):
    @extend_schema(operation_id="root", tags=["about"], responses=RootSerializer)
    def get(self, request: Request) -> Response:
        """Pilotage's version, and where the API is described."""
        return Response({"version": version("pilotage"), "schema": reverse("api:schema"), "docs": reverse("api:docs")})


class OpenApi(APIView):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return Response(_document())


@cache
def _document() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")


@login_not_required
@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " Routes end with a slash."
    return error_response(404, NotFoundError.code, f"There is no such route.{hint} See {reverse('api:docs')}.")
