"""A real Gitea on loopback, with SQLite. It calls no other host, except for webhooks to loopback."""

import base64
import contextlib
import getpass
import os
import secrets
import subprocess
import uuid
from dataclasses import dataclass

import httpx

from pilotage import programs
from pilotage.local.children import Children
from pilotage.local.ports import LOOPBACK, free_ports
from pilotage.programs import Package, Program, provide
from pilotage.scratch import scratch_folder

GITEA = Program(Package("gitea", "1.25.5"), (1, 25))

_SETTINGS = """\
RUN_USER = {account}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


@dataclass
class Gitea:
    """`client` calls the API as `user`, who is an admin."""

    url: str
    user: str
    password: str
    token: str
    client: httpx.Client

    def call(self, method, route, body=None):
        response = self.client.request(method, route, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def new_token(self, *scopes):
        body = {"name": uuid.uuid4().hex, "scopes": scopes}
        response = self.client.post(f"users/{self.user}/tokens", json=body, auth=(self.user, self.password))
        return response.raise_for_status().json()["sha1"]

    def new_repo(self, files=None):
        """A private repository, whose branch main has a README.md and `files`."""
        body = {"name": uuid.uuid4().hex[:10], "private": True, "auto_init": True, "default_branch": "main"}
        repo = GiteaRepo(self, self.call("POST", "user/repos", body)["full_name"])
        if files:
            repo.commit(files)
        return repo


class GiteaRepo:
    """`route` is its place in the API."""

    def __init__(self, server, name):
        self._server = server
        self.name, self.url, self.route = name, f"{server.url}/{name}.git", f"repos/{name}"

    def commit(self, files, message="Change some files", branch="main"):
        """Add or replace files on a branch that exists, and return the commit's hash."""
        listed = self._server.call("GET", f"{self.route}/git/trees/{branch}?recursive=true")["tree"]
        known = {each["path"]: each["sha"] for each in listed}
        changes = [
            {
                "operation": "update" if path in known else "create",
                "path": path,
                "sha": known.get(path, ""),
                "content": base64.b64encode(content.encode() if isinstance(content, str) else content).decode(),
            }
            for path, content in files.items()
        ]
        body = {"branch": branch, "message": message, "files": changes}
        return self._server.call("POST", f"{self.route}/contents", body)["commit"]["sha"]

    def read(self, branch, path):
        return self._server.client.get(f"{self.route}/raw/{path}", params={"ref": branch}).raise_for_status().content


@contextlib.contextmanager
def running_gitea():
    with scratch_folder("pilotage-gitea-") as folder, Children(folder / "logs") as children:
        port, user, password = free_ports(1)[0], "ada", secrets.token_hex(12)
        settings = folder / "app.ini"
        settings.write_text(_SETTINGS.format(account=getpass.getuser(), folder=folder, host=LOOPBACK, port=port))
        command = [provide("gitea", GITEA), "--config", settings, "--work-path", folder]
        path = f"{programs.locate('git').parent}{os.pathsep}{os.defpath}"
        environment = {"HOME": str(folder), "USER": getpass.getuser(), "PATH": path}
        account = [f"--username={user}", f"--password={password}", "--email=ada@example.com", "--admin"]
        for arguments in (["migrate"], ["admin", "user", "create", *account, "--must-change-password=false"]):
            done = subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True, timeout=180)
            assert done.returncode == 0, done.stdout + done.stderr
        child = children.start("gitea", [*command, "web"], environment, cwd=folder)
        url = f"http://{LOOPBACK}:{port}"
        with httpx.Client(base_url=f"{url}/api/v1/", trust_env=False, timeout=60) as client:
            children.wait_for(child, lambda: _answers(client))
            server = Gitea(url, user, password, "", client)
            server.token = server.new_token("all")
            client.headers["Authorization"] = f"token {server.token}"
            yield server


def _answers(client):
    try:
        return client.get("version").is_success
    except httpx.TransportError:
        return False
