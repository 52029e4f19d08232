from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class SiteConfig(AppConfig):
    name = "apps.site"
    label = "site"

    def ready(self) -> None:
        import apps.site.celery  # noqa: F401


class AdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "apps.site.admin_site.AdminSite"
