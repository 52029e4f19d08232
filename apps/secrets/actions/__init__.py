"""Everything that a person can do to connectors, stored values and mappings."""

from apps.secrets.actions.bulk import Added, map_many, map_path
from apps.secrets.actions.configs import secret_fields, shown_config
from apps.secrets.actions.connectors import create_connector, delete_connector, edit_connector
from apps.secrets.actions.dotenv import Uploaded, upload_dotenv
from apps.secrets.actions.files import export_managers, import_managers
from apps.secrets.actions.grants import Grant
from apps.secrets.actions.history import StaleError, history_of, last_seen
from apps.secrets.actions.managers import delete_manager, edit_manager, save_manager
from apps.secrets.actions.previews import Preview, PreviewedSecret, preview
from apps.secrets.actions.reading import check_connector, list_names, refresh_secrets
from apps.secrets.actions.scopes import managers_over, managers_within
from apps.secrets.actions.values import delete_value, generate_value, set_value

__all__ = [
    "Added",
    "Grant",
    "Preview",
    "PreviewedSecret",
    "StaleError",
    "Uploaded",
    "check_connector",
    "create_connector",
    "delete_connector",
    "delete_manager",
    "delete_value",
    "edit_connector",
    "edit_manager",
    "export_managers",
    "generate_value",
    "history_of",
    "import_managers",
    "last_seen",
    "list_names",
    "managers_over",
    "managers_within",
    "map_many",
    "map_path",
    "preview",
    "refresh_secrets",
    "save_manager",
    "secret_fields",
    "set_value",
    "shown_config",
    "upload_dotenv",
]
