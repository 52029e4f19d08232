from django.apps import AppConfig


class SecretsConfig(AppConfig):
    name = "apps.secrets"
    label = "secrets"

    def ready(self) -> None:
        import apps.secrets.receivers  # noqa: F401
