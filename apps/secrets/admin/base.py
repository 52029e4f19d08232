"""What the pages of connectors and managers share.

Django's own change view holds a transaction from start to end, and loses what was typed when an action refuses. So
these pages are plain views, inside the admin site's frame and behind its check of rights.
"""

from typing import Any, ClassVar

from django.contrib import messages
from django.contrib.admin.utils import unquote
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse

from apps.base.admin import ActionAdmin
from apps.base.views.listing import page_of
from apps.secrets import actions


class MappingAdmin(ActionAdmin):
    allow = ("add", "change", "delete")
    search_fields = ["name"]
    routes: ClassVar[dict[str, str]] = {}
    """Further pages, by name. `NAME_view` serves each."""

    def edit(self, request: HttpRequest, row: Any) -> HttpResponse:
        """The page that adds a row, or changes this one."""
        raise NotImplementedError

    def tabs(self, row: Any) -> dict[str, str]:
        """The titles of a row's pages, by name."""
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(route, self.admin_site.admin_view(getattr(self, f"{name}_view")), name=self._route_name(name))
            for name, route in self.routes.items()
        ]
        return [*own, *super().get_urls()]

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> HttpResponse:
        return self.edit(request, self.find(request, object_id) if object_id else None)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """From the audit trail, which has the changes made through the API too."""
        row = self.find(request, object_id)
        return self.page(request, "history", row, events=page_of(request, actions.history_of(row)))

    def find(self, request: HttpRequest, object_id: str) -> Any:
        if (row := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        return row

    def seen(self, row: Any, data: dict[str, str] | None) -> str:
        """The last change that the page's form knows of. What a new form shows must be no older than that."""
        if data is not None or row is None:
            return (data or {}).get("seen", "")
        seen = actions.last_seen(row)
        row.refresh_from_db()
        return seen

    def url(self, name: str, row: Any = None) -> str:
        return reverse(f"admin:{self._route_name(name)}", args=[row.pk] if row else [])

    def done(self, request: HttpRequest, message: str, name: str, row: Any = None) -> HttpResponse:
        messages.success(request, message)
        return redirect(self.url(name, row))

    def page(self, request: HttpRequest, template: str, row: Any, **context: Any) -> HttpResponse:
        """A POST that gets a page, and no redirect, was refused."""
        frame = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "row": row,
            "title": f"{self.model.__name__} {row}" if row else f"Add a {self.opts.verbose_name}",
            "tabs": [(self.url(name, row), title) for name, title in self.tabs(row).items()] if row else [],
        }
        status = 400 if request.method == "POST" else 200
        return render(request, f"admin/secrets/{template}.html", frame | context, status=status)

    def _route_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"
