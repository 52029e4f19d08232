"""What one project may reach, and with which credentials."""

from dataclasses import dataclass

from pilotage import outbound
from pilotage.remote.credentials import Credential, Location


@dataclass(frozen=True)
class Access:
    """`chosen_host` was named by an admin and not by a project's file, so it may be this machine."""

    credentials: tuple[Credential, ...] = ()
    chosen_host: str = ""

    def is_from_project(self, host: str) -> bool:
        return host != self.chosen_host

    def credential_for(self, url: str) -> Credential | None:
        """Return the credential with the longest address that holds a URL, among those that can serve its scheme.

        A secret crosses a network in the clear only if its own address says http://.
        """
        wanted = Location.of(url)

        def serves(each: Credential) -> bool:
            if wanted.scheme == "ssh":
                return bool(each.ssh_key)
            is_safe = wanted.scheme != "http" or each.location.scheme == "http" or outbound.is_loopback(wanted.host)
            return is_safe and bool(each.password or each.headers or each.authority)

        held = [each for each in self.credentials if each.location.holds(wanted) and serves(each)]
        return max(held, key=lambda each: len(each.location.steps), default=None)

    def authority_for(self, url: str) -> str:
        """A certificate is the whole host's, so an authority counts on every path of it."""
        wanted = Location.of(url)
        here = (each for each in self.credentials if each.location.host == wanted.host)
        return "".join(dict.fromkeys(each.authority for each in here))
