"""Importing each page registers it with the admin site."""

from apps.secrets.admin.connectors import ConnectorAdmin
from apps.secrets.admin.managers import ManagerAdmin

__all__ = ["ConnectorAdmin", "ManagerAdmin"]
