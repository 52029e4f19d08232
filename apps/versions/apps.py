from django.apps import AppConfig


class VersionsConfig(AppConfig):
    name = "apps.versions"
    label = "versions"

    def ready(self) -> None:
        from apps.versions import receivers  # noqa: F401
