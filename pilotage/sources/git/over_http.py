"""git over HTTP. Pilotage asks for the refs itself, checking each redirect, and git then follows none."""

import os
import re
from collections.abc import Iterator

import httpx

from pilotage import outbound
from pilotage.errors import PilotageError
from pilotage.remote.rests import Rests
from pilotage.remote.web import Answer, Body, RemoteError, Web, parse_url, same_origin, shown
from pilotage.sources.git import running
from pilotage.sources.git.names import Address
from pilotage.sources.git.refs import Refs
from pilotage.sources.git.transport import Transport

STALL_SECONDS = 60

_ADVERTISEMENT = "application/x-git-upload-pack-advertisement"
_REFS = "/info/refs"
# The user that goes with a token. GitHub's is as good as any for GitLab's access tokens and for Gitea.
_TOKEN_USERS = {"bitbucket.org": "x-token-auth", "gitlab.com": "oauth2"}
_ANY_TOKEN_USER = "x-access-token"


class OverHttp(Transport):
    def refs(self) -> Refs:
        url = parse_url(f"{self.address.url}{_REFS}?service=git-upload-pack")
        with Web(self.access) as web, web.open(url, private=self._headers(), compressed=True) as answer:
            is_here = same_origin(answer.url, url)
            self._check(answer, is_here=is_here)
            refs = self._parse(answer.file(running.MAX_LIST_BYTES))
        if not self.git.environment["GIT_ALLOW_PROTOCOL"]:
            self._set_up(Address.of(shown(answer.url).removesuffix(_REFS)), self._headers() if is_here else {})
        return refs

    def _headers(self) -> dict[str, str]:
        if self.credential is None:
            return {}
        user = _TOKEN_USERS.get(self.address.host, _ANY_TOKEN_USER)
        headers = httpx.Headers({"Authorization": self.credential.basic(user)} if self.credential.password else {})
        headers.update(self.credential.headers)
        return dict(headers)

    def _secrets(self) -> list[str]:
        values = list(self._headers().values())
        return [self.credential.password if self.credential else "", *values, *(v.split(" ")[-1] for v in values)]

    def _check(self, answer: Answer, *, is_here: bool) -> None:
        name, status = self.git.name, answer.status
        is_refs = answer.url.path.endswith(_REFS)
        if status in (401, 403, 404) and not is_here:
            raise RemoteError(
                f"{name} redirects to {answer.host}, which answered {status}. Credentials are not sent to another "
                "host: if the repository has moved, give its new URL."
            )
        if status == 401 and self._headers():
            raise RemoteError(f"{name} did not accept {self._credential_name} (401). Check that it has not expired.")
        if status == 401:
            raise RemoteError(
                f"{name} is private, or does not exist (401). Check the URL, or store a credential for it."
            )
        if status == 403:
            raise RemoteError(f"{name} may not be read (403). Store a credential for it that has the right to read it.")
        if status == 404:
            raise RemoteError(f"{name} was not found (404). Check the URL. A private one may need a credential.")
        if status >= 500:
            raise self._outage(status)
        if answer.is_page and status < 300:
            raise RemoteError(
                f"{name} gave a web page, such as a login page, and not a repository. "
                "Give the URL that `git clone` takes and, if it is private, store a credential for it."
            )
        if status != 200 or not is_refs or not answer.headers.get("Content-Type", "").startswith(_ADVERTISEMENT):
            raise self._not_git()

    def _parse(self, body: Body) -> Refs:
        refs = Refs()
        for line in self._packets(body):
            pair, _, abilities = line.rstrip("\n").partition("\0")
            value, _, ref = pair.partition(" ")
            if value == "ERR":
                raise RemoteError(f"{self.git.name} refused ({self.quoted(ref)}). Check the URL and its credential.")
            if head := re.search(r"symref=HEAD:refs/heads/(\S+)", abilities):
                refs.default = head[1]
            refs.add(value, ref)
        return refs

    def _packets(self, body: Body) -> Iterator[str]:
        """Each starts with its length in four hex digits. A whole list ends with 0000."""
        start = b""
        while following := body.read(4):
            start = following
            if not re.fullmatch(rb"[0-9a-fA-F]{4}", start):
                raise self._not_git()
            if (size := int(start, 16) - 4) > 0:
                yield body.read(size).decode(errors="replace")
        if start != b"0000":
            raise outbound.UnreachableError(f"{self.git.name} cut its list of refs short. Check the server's health.")

    def _set_up(self, address: Address, headers: dict[str, str]) -> None:
        found = ",".join(f"[{each}]" if ":" in each else each for each in self._addresses(address.host))
        # The wildcard covers any other spelling that curl may give the name.
        names = ["*"] if ":" in address.host else [address.host, "*"]
        self.git.settings += [
            *(("http.curloptResolve", f"{name}:{address.port}:{found}") for name in names),
            *(("http.extraHeader", f"{name}: {value}") for name, value in headers.items()),
            ("http.followRedirects", "false"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", str(STALL_SECONDS)),
        ]
        if authority := self.access.authority_for(address.url):
            self.git.settings.append(("http.sslCAInfo", str(self.git.write("authority.pem", authority))))
        elif bundle := os.environ.get("SSL_CERT_FILE"):
            self.git.settings.append(("http.sslCAInfo", bundle))
        self.git.environment["GIT_ALLOW_PROTOCOL"] = address.scheme
        self.remote = address.url

    def _cause(self, messages: str, *, is_push: bool) -> PilotageError | None:
        match = re.search(r"(?:returned error:|HTTP) (\d{3})\b", messages)
        status = int(match[1]) if match else 0
        if status in (401, 403, 404) or re.search(
            r"could not read Username|Authentication failed|' not found", messages
        ):
            return self._denied(is_push=is_push)
        if status == 429 or status >= 500:
            return self._outage(status)
        if 300 <= status < 400:
            return RemoteError(f"{self.git.name} redirected git midway, which is not followed. Give its final URL.")
        if re.search(r"certificate (problem|verif|subject)", messages):
            return outbound.OutboundError(
                f"git does not trust the certificate of {self.address.host}. Store its authority in a credential."
            )
        return None

    def _outage(self, status: int) -> PilotageError:
        state = "is throttling requests" if status == 429 else "is unavailable"
        return Rests().failed(self.address.host, f"{self.git.name} {state} ({status}). Wait, or check its health.")

    def _not_git(self) -> RemoteError:
        return RemoteError(f"{self.git.name} does not speak git's smart HTTP. Give the URL that `git clone` takes.")
