"""What reaching a repository over HTTP and over SSH have in common."""

import re
from abc import ABC, abstractmethod

from pilotage import outbound
from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.remote.web import RemoteError
from pilotage.sources.git.names import Address
from pilotage.sources.git.refs import Refs
from pilotage.sources.git.running import Git

_CUT_OFF = re.compile(
    r"Failed to connect|Couldn't connect|Connection (refused|reset|closed|timed out)|No route to host|is unreachable"
    r"|timed out|Operation too slow|Empty reply|early EOF|unexpected disconnect|hung up unexpectedly|not responding"
)
_MAX_QUOTE = 300


class Transport(ABC):
    """Once `refs` has returned, `git` is set up to reach `remote`, and no other address."""

    remote: str

    def __init__(self, git: Git, address: Address, access: Access) -> None:
        self.git, self.address, self.access = git, address, access
        self.credential = access.credential_for(address.url)

    @abstractmethod
    def refs(self) -> Refs:
        """Ask for the branches and tags, in one request."""

    @abstractmethod
    def _cause(self, messages: str, *, is_push: bool) -> PilotageError | None:
        """Recognise a failure that is this transport's own."""

    def failure(self, messages: str, *, is_push: bool = False) -> PilotageError:
        if cause := self._cause(messages, is_push=is_push):
            return cause
        if _CUT_OFF.search(messages):
            return outbound.UnreachableError(
                f"{self.git.name} cannot be reached, or hung up. Check that it is running, and that the URL is right."
            )
        action = "push to" if is_push else "fetch from"
        return RemoteError(f"git could not {action} {self.git.name} ({self.quoted(messages)}). Check the server.")

    def quoted(self, messages: str) -> str:
        """Return what git or the server said, on one short line, with no secret that the server may have echoed."""
        for secret in sorted(filter(None, self._secrets()), key=len, reverse=True):
            messages = messages.replace(secret, "…")
        messages = re.sub(r"(?m)^(remote: *)?((fatal|error|ERROR): *)?|\x1b\[[0-9;]*m", "", messages)
        messages = re.sub(r"(?<=://)[^/\s]*@|(?<=\S)\?\S+", "", messages).replace(str(self.git.folder), "")
        return "".join(filter(str.isprintable, " ".join(messages.split())))[:_MAX_QUOTE].rstrip(".")

    def _secrets(self) -> list[str]:
        return []

    def _addresses(self, host: str) -> list[str]:
        return list(dict.fromkeys(outbound.addresses_of(host, from_project=self.access.is_from_project(host))))

    @property
    def _credential_name(self) -> str:
        return f"the credential {self.credential.name or self.credential.address}" if self.credential else ""

    def _denied(self, *, is_push: bool) -> RemoteError:
        if not is_push:
            cause = f"{self.git.name} does not exist, or may not be read"
            advice = f"Check the URL, and that {self._credential_name} may read it."
        else:
            cause, advice = f"{self.git.name} refused the push", f"Give {self._credential_name} the right to write."
        if self.credential is None:
            advice = (
                f"Store a credential for it that may {'write' if is_push else 'read'}, and let this project use it."
            )
        return RemoteError(f"{cause}. {advice}")
