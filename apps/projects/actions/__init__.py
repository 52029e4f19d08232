"""Everything that a person can do to projects, their files, their sources and the credentials for those."""

from apps.projects.actions.charts import add_chart
from apps.projects.actions.credentials import create_credential, delete_credential, edit_credential, grant_credentials
from apps.projects.actions.files import (
    export_revision,
    put_file,
    put_template,
    read_files,
    remove_file,
    remove_template,
    upload_revision,
)
from apps.projects.actions.projects import create_project, delete_project, edit_project
from apps.projects.actions.sources import (
    follow_source,
    receive_webhook,
    refresh_sources,
    remove_webhook,
    renew_webhook,
    stop_following,
)

__all__ = [
    "add_chart",
    "create_credential",
    "create_project",
    "delete_credential",
    "delete_project",
    "edit_credential",
    "edit_project",
    "export_revision",
    "follow_source",
    "grant_credentials",
    "put_file",
    "put_template",
    "read_files",
    "receive_webhook",
    "refresh_sources",
    "remove_file",
    "remove_template",
    "remove_webhook",
    "renew_webhook",
    "stop_following",
    "upload_revision",
]
