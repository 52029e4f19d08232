"""Errors that arise outside a view, or escape one, get the API's shape too, in place of Django's pages."""

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from apps.base.api.errors import NotFoundError, error_response


class ApiErrorMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_error_page = response.status_code >= 400 and response.get("Content-Type", "").startswith("text/html")
        if not (is_error_page and request.path_info.startswith("/api/")):
            return response
        if response.status_code >= 500:
            message = "Pilotage failed to answer. Try again; if it fails again, the server's log has the cause."
            return error_response(response.status_code, "server_error", message)
        if response.status_code == 404:
            return error_response(404, NotFoundError.code, "There is no such thing.")
        try:
            request.get_host()
        except DisallowedHost:
            message = "Pilotage does not answer under this host name. Add it to PILOTAGE_ALLOWED_HOSTS."
            return error_response(400, "unknown_host", message)
        return error_response(response.status_code, "malformed", f"{response.reason_phrase}. See /api/v1/docs/.")
