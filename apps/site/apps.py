from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "apps.site"
    label = "site"

    def ready(self) -> None:
        import apps.site.celery  # noqa: F401
