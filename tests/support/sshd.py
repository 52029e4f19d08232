"""A real sshd on loopback, which lets one key in as the user who runs the tests."""

import contextlib
import getpass
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pilotage import programs
from pilotage.local.children import Children
from pilotage.local.ports import LOOPBACK, free_ports
from pilotage.scratch import scratch_folder

_SETTINGS = """\
ListenAddress {host}:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
PidFile none
StrictModes no
PermitUserRC no
PerSourcePenalties no
AuthenticationMethods publickey
SetEnv PATH={path} HOME={folder} GIT_CONFIG_NOSYSTEM=1
"""
# As root, sshd wants a system account. It runs instead as a made-up user, whom only its own namespace knows.
_AS_A_USER = 'mount --bind passwd /etc/passwd && exec unshare --user --map-user=1000 --map-group=1000 "$@"'


@dataclass
class Sshd:
    folder: Path
    port: int
    user: str

    def new_key(self, name, *options, passphrase=""):
        """Return the private key."""
        command = [_program("ssh-keygen"), "-q", "-N", passphrase, "-f", self.folder / name]
        subprocess.run([*command, *(options or ("-t", "ed25519"))], check=True, stdin=subprocess.DEVNULL)
        return (self.folder / name).read_text()

    def known_hosts(self, key="host", host=LOOPBACK):
        return f"[{host}]:{self.port} {(self.folder / f'{key}.pub').read_text()}"

    @property
    def key(self):
        return (self.folder / "user").read_text()

    def url(self, repo):
        return f"ssh://{self.user}@{LOOPBACK}:{self.port}{repo.folder}"


def _program(name):
    return programs.install(programs.PROGRAMS["ssh"].package, programs.programs_folder()) / "bin" / name


@contextlib.contextmanager
def running_sshd():
    with scratch_folder("pilotage-sshd-") as folder, Children(folder / "logs") as children:
        is_root = os.geteuid() == 0
        server = Sshd(folder, free_ports(1)[0], "git" if is_root else getpass.getuser())
        server.new_key("host")
        server.new_key("user")
        path = f"{programs.locate('git').parent}{os.pathsep}{os.defpath}"
        (folder / "config").write_text(_SETTINGS.format(host=LOOPBACK, port=server.port, folder=folder, path=path))
        command = [_program("sshd"), "-D", "-e", "-f", folder / "config"]
        if is_root:
            (folder / "passwd").write_text(f"git:x:1000:1000::{folder}:/bin/sh\n")
            command = [shutil.which("unshare"), "--map-root-user", "--mount", "sh", "-c", _AS_A_USER, "sh", *command]
        child = children.start("sshd", command, {"PATH": os.defpath}, cwd=folder)
        children.wait_for(child, lambda: "Server listening" in child.log.read_text())
        yield server
