"""k0sctl.yaml, from a cluster's nodes and the settings of its `k0s` plugin."""

from typing import Any

from pydantic import ConfigDict, Field

from pilotage import inert_yaml
from pilotage.project.free_form import Settings, SettingsError, read_settings
from pilotage.project.merging import lay_over
from pilotage.project.model import Cluster, Node
from pilotage.project.schema.nodes import Ssh
from pilotage.wording import listed

PLUGIN_NAMES = ("k0s", "@kustodian/plugin-k0s")
FILE_NAME = "k0sctl.yaml"


class _DefaultSsh(Ssh):
    model_config = ConfigDict(extra="forbid")


class _K0s(Settings):
    k0s_version: str | None = None
    dynamic_config: bool | None = None
    sans: list[str] = []
    telemetry_enabled: bool = False
    default_ssh: _DefaultSsh = Field(default_factory=_DefaultSsh)


def k0sctl_file(cluster: Cluster) -> str:
    """A cluster with no `k0s` plugin gets the default settings."""
    config = next((each.config for each in cluster.document.spec.plugins if each.name in PLUGIN_NAMES), {})
    try:
        settings = read_settings(_K0s, config)
    except SettingsError as error:
        raise SettingsError(f"In the k0s plugin of {cluster.file}, {error}") from None
    controller = next((node for node in cluster.nodes if node.role != "worker"), None)
    if controller is None:
        raise SettingsError(f"The cluster {cluster.name} declares no nodes. Add a controller under its nodes/ folder.")
    logins = {node.name: lay_over(settings.default_ssh, node.ssh) for node in cluster.nodes}
    if nameless := [name for name, ssh in logins.items() if not ssh.user or ssh.user.startswith("-")]:
        raise SettingsError(
            f"k0sctl needs an SSH user for {listed(nameless)}. Set `ssh.user` on the node, or in the cluster's "
            "`node_defaults`, to a name that does not start with a hyphen."
        )
    api = _given(externalAddress=controller.address, sans=settings.sans or None)
    k0s = _given(
        version=settings.k0s_version,
        dynamicConfig=settings.dynamic_config,
        config={"spec": {"api": api, "telemetry": {"enabled": settings.telemetry_enabled}}},
    )
    return inert_yaml.dump(
        {
            "apiVersion": "k0sctl.k0sproject.io/v1beta1",
            "kind": "Cluster",
            "metadata": {"name": cluster.code or cluster.name},
            "spec": {"k0s": k0s, "hosts": [_host(node, logins[node.name]) for node in cluster.nodes]},
        }
    )


def _host(node: Node, ssh: Ssh) -> dict[str, Any]:
    login = _given(
        address=node.address,
        user=ssh.user,
        keyPath=ssh.key_path,
        port=ssh.port,
        disableMultiplexing=ssh.disable_multiplexing,
        options=ssh.known_hosts_path and {"UserKnownHostsFile": ssh.known_hosts_path},
    )
    return _given(role=node.role, hostname=node.name, noTaints=node.role == "controller+worker" or None, openSSH=login)


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
