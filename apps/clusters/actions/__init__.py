"""Everything that a person can do to environments, clusters and instances."""

from apps.clusters.actions.automation import set_automation
from apps.clusters.actions.clusters import create_cluster, edit_cluster, forget_cluster, remove_cluster
from apps.clusters.actions.credentials import check_connection, remove_credentials, set_credentials, use_service_account
from apps.clusters.actions.environments import create_environment, delete_environment, edit_environment, set_environment
from apps.clusters.actions.exports import export_k0sctl, export_sign_in
from apps.clusters.actions.gates import accept_timezone, set_gates
from apps.clusters.actions.instances import edit_instance, put_instance, remove_instance
from apps.clusters.actions.overrides import clear_override, set_override
from apps.clusters.actions.pinning import hotfix_file, hotfix_files, pin, unpin
from apps.clusters.actions.sign_in import deliver_sign_in
from apps.clusters.actions.write_back import make_patch, push_overrides, unwritten

__all__ = [
    "accept_timezone",
    "check_connection",
    "clear_override",
    "create_cluster",
    "create_environment",
    "delete_environment",
    "deliver_sign_in",
    "edit_cluster",
    "edit_environment",
    "edit_instance",
    "export_k0sctl",
    "export_sign_in",
    "forget_cluster",
    "hotfix_file",
    "hotfix_files",
    "make_patch",
    "pin",
    "push_overrides",
    "put_instance",
    "remove_cluster",
    "remove_credentials",
    "remove_instance",
    "set_automation",
    "set_credentials",
    "set_environment",
    "set_gates",
    "set_override",
    "unpin",
    "unwritten",
    "use_service_account",
]
