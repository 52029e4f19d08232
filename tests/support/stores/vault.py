"""A real Vault on loopback, which keeps its data in memory."""

import contextlib
import re
import secrets
import time
from dataclasses import dataclass
from urllib.parse import quote

import httpx

from pilotage.local.children import Children
from pilotage.local.ports import LOOPBACK, free_ports
from pilotage.programs import Package, Program, provide
from pilotage.scratch import scratch_folder

VAULT = Program(Package("vault", "2.0.1"), (1, 15), ("version",))


@dataclass
class VaultServer:
    url: str
    token: str
    unseal_key: str
    client: httpx.Client


@contextlib.contextmanager
def running_vault():
    with scratch_folder("pilotage-vault-") as folder, Children(folder / "logs") as children:
        address, token = f"{LOOPBACK}:{free_ports(1)[0]}", f"root-{secrets.token_hex(12)}"
        command = [provide("vault", VAULT), "server", "-dev", "-dev-no-store-token", f"-dev-listen-address={address}"]
        environment = {"HOME": str(folder), "VAULT_DEV_ROOT_TOKEN_ID": token, "AWS_EC2_METADATA_DISABLED": "true"}
        child = children.start("vault", command, environment, cwd=folder)
        children.wait_for(child, lambda: "Root Token:" in child.log.read_text())
        key = re.search(r"Unseal Key: (\S+)", child.log.read_text())[1]
        url, headers = f"http://{address}", {"X-Vault-Token": token}
        with httpx.Client(base_url=f"{url}/v1/", headers=headers, trust_env=False, timeout=60) as client:
            yield VaultServer(url, token, key, client)


class Vault:
    """`put` and `delete` take a path below `mount`. The connector's path for it is `f"{vault.mount}/{path}"`."""

    def __init__(self, server):
        self._server = server
        self.url, self.token = server.url, server.token
        self.config = {"url": self.url, "token": self.token}
        self.mount = self.enable(f"kv-{secrets.token_hex(4)}")

    def call(self, method, route, body=None):
        """Call the API as root."""
        response = self._server.client.request(method, quote(route), json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def enable(self, mount, version=2):
        self.call("POST", f"sys/mounts/{mount}", {"type": "kv", "options": {"version": str(version)}})
        deadline = time.monotonic() + 30
        while version == 2 and not self._server.client.get(f"{mount}/config").is_success:  # It starts by upgrading.
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return mount

    def put(self, path, fields):
        self.call("POST", f"{self.mount}/data/{self._below(path)}", {"data": fields})

    def delete(self, path):
        self.call("DELETE", f"{self.mount}/data/{self._below(path)}")

    def seal(self):
        self.call("PUT", "sys/seal")

    def unseal(self):
        self.call("PUT", "sys/unseal", {"key": self._server.unseal_key})

    def _below(self, path):
        return path.removeprefix(f"{self.mount}/")
