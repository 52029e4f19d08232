"""git over SSH, with one key and the known hosts beside it. Nothing of this machine's own SSH set-up is used."""

import re
import shlex

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from pilotage import outbound
from pilotage.errors import PilotageError
from pilotage.programs import locate
from pilotage.remote.credentials import Credential
from pilotage.remote.web import RemoteError
from pilotage.sources.git.refs import Refs
from pilotage.sources.git.transport import Transport

_OPTIONS = f"""\
BatchMode yes
StrictHostKeyChecking yes
UserKnownHostsFile known_hosts
GlobalKnownHostsFile /dev/null
CheckHostIP no
UpdateHostKeys no
IdentityFile key
IdentitiesOnly yes
IdentityAgent none
PreferredAuthentications publickey
ConnectTimeout {outbound.READ_SECONDS}
ServerAliveInterval {outbound.READ_SECONDS}
LogLevel ERROR
"""
_DENIED = re.compile(
    r"not appear to be a git repository|not found|not be found|not exist|cannot find|denied|not allowed|unauthorized"
    r"|read.only|permission|write access",
    re.I,
)


class OverSsh(Transport):
    def refs(self) -> Refs:
        if self.credential is None:
            raise RemoteError(
                f"{self.git.name} needs an SSH key. Store a credential for it with a key and known hosts."
            )
        *others, last = self._addresses(self.address.host)
        for each in others:
            try:
                return self._refs_at(each, self.credential)
            except outbound.UnreachableError:
                continue
        return self._refs_at(last, self.credential)

    def _refs_at(self, ip: str, credential: Credential) -> Refs:
        self._set_up(ip, credential)
        done = self.git.run("ls-remote", "--symref", "--", self.remote, "HEAD", "refs/heads/*", "refs/tags/*")
        if done.status:
            raise self.failure(done.messages)
        refs = Refs()
        for line in done.output.decode(errors="replace").split("\n"):
            value, _, ref = line.partition("\t")
            if ref == "HEAD" and value.startswith("ref: "):
                refs.default = value.removeprefix("ref: refs/heads/")
            refs.add(value, ref)
        return refs

    def _set_up(self, ip: str, credential: Credential) -> None:
        """The files are named from the private folder, in which ssh starts."""
        address = self.address
        user = address.user or (credential.username if re.fullmatch(r"\w[\w.+-]*", credential.username) else "git")
        self.git.write("key", credential.ssh_key)
        self.git.write("known_hosts", credential.known_hosts)
        where = f"HostName {ip.replace('%', '%%')}\nPort {address.port}\nHostKeyAlias {self._known_as}\nUser {user}\n"
        self.git.write("ssh_config", where + _OPTIONS)
        command = shlex.join([str(locate("ssh")), "-F", "ssh_config"])
        self.git.environment |= {"GIT_ALLOW_PROTOCOL": "ssh", "GIT_SSH_COMMAND": command, "GIT_SSH_VARIANT": "ssh"}
        self.remote = f"{address.bracketed_host}:{re.sub('^/~', '~', address.path)}"

    @property
    def _known_as(self) -> str:
        return self.address.host if self.address.port == 22 else f"[{self.address.host}]:{self.address.port}"

    def _cause(self, messages: str, *, is_push: bool) -> PilotageError | None:
        host, credential = self._known_as, self._credential_name
        if "HOST IDENTIFICATION HAS CHANGED" in messages or "REVOKED HOST KEY" in messages:
            return RemoteError(
                f"The host key of {host} differs from the one in {credential}. "
                "Ask the server's owner whether it was replaced, and only then update the known hosts."
            )
        if "Host key verification failed" in messages:
            return RemoteError(
                f"The host key of {host} is not among the known hosts of {credential}. Add what "
                f"`ssh-keyscan -p {self.address.port} {self.address.host}` prints, once you have checked it."
            )
        if re.search(r"Permission denied \(", messages):
            if self.credential and _has_passphrase(self.credential.ssh_key):
                return RemoteError(f"The SSH key of {credential} has a passphrase. Store a key that has none.")
            if "Load key" in messages:
                return RemoteError(f"The SSH key of {credential} cannot be read. Store the whole private key again.")
            return RemoteError(f"{host} refused the SSH key of {credential}. Add its public half as a deploy key.")
        return self._denied(is_push=is_push) if _DENIED.search(messages) else None


def _has_passphrase(key: str) -> bool:
    load = serialization.load_ssh_private_key if "BEGIN OPENSSH" in key else serialization.load_pem_private_key
    try:
        load(key.encode(), None)
    except (TypeError, ValueError, UnsupportedAlgorithm) as error:
        return isinstance(error, TypeError)
    return False
