"""How to reach one cluster and prove who we are: from a kubeconfig, or from the pod's own service account.

The `kubernetes` package's loader is not used, because it trusts its input: it reads any file and runs any program that
a kubeconfig names, and leaves keys in temporary files. No message here quotes a kubeconfig, beyond its names.
"""

import base64
import os
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from pilotage import kyaml
from pilotage.kube.errors import CredentialsError
from pilotage.kube.exec_plugins import ExecPlugin, Login
from pilotage.kube.tls import tls_context
from pilotage.objects import dig

MAX_KUBECONFIG_SIZE = 2_000_000

_SERVICE_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
_TOKEN_FILE_AGE = timedelta(minutes=1)
_HOST = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[\da-f:.]*:[\da-f:.]*", re.ASCII)
_FLATTEN = "kubectl config view --flatten --minify"
_USE_A_TOKEN = "Use a service account's token, a client certificate or an exec plugin."
_IMPERSONATES = f"acts as another user, which Pilotage does not do. {_USE_A_TOKEN}"
_REFUSED_USER_FIELDS = {
    "tokenFile": "reads its token from a file (tokenFile), which is not on this server. Put it in `token` instead.",
    "auth-provider": f"signs in with an auth-provider, which Kubernetes has retired for exec plugins. {_USE_A_TOKEN}",
    "as": _IMPERSONATES,
    "as-uid": _IMPERSONATES,
    "as-groups": _IMPERSONATES,
    "as-user-extra": _IMPERSONATES,
}
_SHAPES: dict[type, str] = {list: "a list", dict: "a mapping", str: "text"}

_Section = dict[str, Any]


class Credentials(BaseModel):
    """One context of a kubeconfig. Its JSON holds secrets, and is stored encrypted."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    server: str
    context: str = ""
    namespace: str = ""
    ca: str = Field("", repr=False)
    tls_server_name: str = ""
    proxy_url: str = Field("", repr=False)
    token: str = Field("", repr=False)
    certificate: str = Field("", repr=False)
    key: str = Field("", repr=False)
    plugin: ExecPlugin | None = None
    token_file: Path | None = None

    @property
    def method(self) -> str:
        if self.plugin:
            return f"exec plugin {self.plugin.name}"
        if self.token_file:
            return "service account"
        return "client certificate" if self.certificate else "token"

    def login(self) -> Login:
        """Return a fresh proof of who we are. This may run a plugin, so keep the answer until it expires."""
        if self.plugin:
            return self.plugin.run()
        if self.token_file:
            return Login(token=_service_account_file(self.token_file), expires=datetime.now(UTC) + _TOKEN_FILE_AGE)
        return Login(token=self.token, certificate=self.certificate, key=self.key)


class Contexts(NamedTuple):
    names: list[str]
    current: str | None
    """The one that `read_kubeconfig` takes unless told: the current context, or else the only one."""


def list_contexts(text: str) -> Contexts:
    return _contexts(_parse(text))


def read_kubeconfig(text: str, context: str | None = None) -> Credentials:
    """Return the credentials of one context. Nothing of the others is checked or kept."""
    config = _parse(text)
    names, current = _contexts(config)
    name = context or current
    if name is None or name not in names:
        cause = f'has no context "{name}"' if name else "has several contexts, and none is current"
        raise CredentialsError(f"The kubeconfig {cause}. Choose one of: {', '.join(names)}.")
    chosen = _entry(config, "context", name)
    cluster = _entry(config, "cluster", _text(chosen, "cluster"))
    user = _entry(config, "user", _text(chosen, "user"))
    _refuse_files(cluster | user, "" if name == current else name)
    _refuse_unsafe(cluster, user)

    token, certificate = _token(user), _pem(user, "client-certificate-data")
    credentials = Credentials(
        server=_server(cluster),
        context=name,
        namespace=_text(chosen, "namespace"),
        ca=_pem(cluster, "certificate-authority-data"),
        tls_server_name=_tls_server_name(cluster),
        proxy_url=_proxy_url(cluster),
        token=token,
        certificate=certificate,
        key=_pem(user, "client-key-data"),
        plugin=None if token or certificate else _plugin(user, cluster),  # As in kubectl, a plugin comes last.
    )
    tls_context(credentials.ca, credentials.certificate, credentials.key)
    return credentials


def service_account() -> Credentials:
    """Return the credentials of the pod that Pilotage runs in. The token stays in its file, where it rotates."""
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    if not host:
        raise CredentialsError("Pilotage is not running in a pod, so it has no service account. Use a kubeconfig.")
    folder = Path(os.environ.get("PILOTAGE_SERVICE_ACCOUNT_DIR") or _SERVICE_ACCOUNT_FOLDER)
    credentials = Credentials(
        server=f"https://{f'[{host}]' if ':' in host else host}:{os.environ.get('KUBERNETES_SERVICE_PORT', '443')}",
        namespace=_service_account_file(folder / "namespace"),
        ca=_service_account_file(folder / "ca.crt"),
        token_file=folder / "token",
    )
    credentials.login()
    return credentials


def _service_account_file(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise CredentialsError(
            f"The service account's {path} cannot be read ({error.strerror}). "
            "Set automountServiceAccountToken on the pods of Pilotage's server and workers, or use a kubeconfig."
        ) from None


def _parse(text: str) -> _Section:
    if len(text) > MAX_KUBECONFIG_SIZE:
        raise CredentialsError(f"The kubeconfig is larger than 2 MB. Use the output of `{_FLATTEN}`.")
    try:
        documents = kyaml.load_all(text)
    except kyaml.YamlError as error:
        raise CredentialsError(
            f"The kubeconfig is not valid YAML at line {error.line}. Use the output of `{_FLATTEN}`."
        ) from None
    if len(documents) > 1:
        raise CredentialsError("This holds several YAML documents. Give one kubeconfig at a time.")
    if not documents or not isinstance(documents[0], dict) or not _entries(documents[0], "context"):
        raise CredentialsError(f"This is not a kubeconfig, as it has no contexts. Use the output of `{_FLATTEN}`.")
    return documents[0]


def _contexts(config: _Section) -> Contexts:
    names = list(_entries(config, "context"))
    current = names[0] if len(names) == 1 else _text(config, "current-context")
    return Contexts(names, current if current in names else None)


def _entries(config: _Section, kind: str) -> dict[str, list[_Section]]:
    entries: dict[str, list[_Section]] = {}
    for entry in _field(config, f"{kind}s", list):
        if isinstance(entry, dict) and (name := _text(entry, "name")):
            entries.setdefault(name, []).append(_field(entry, kind, dict))
    return entries


def _entry(config: _Section, kind: str, name: str) -> _Section:
    found = _entries(config, kind).get(name)
    if not found:
        cause = f'names the {kind} "{name}", which the kubeconfig does not have' if name else f"names no {kind}"
        raise CredentialsError(f"The context {cause}. Use the output of `{_FLATTEN}`.")
    if any(other != found[0] for other in found):
        raise CredentialsError(f'The kubeconfig has more than one {kind} named "{name}". Remove or rename the others.')
    return found[0]


def _field(section: _Section, name: str, shape: type) -> Any:
    value = section.get(name)
    if value is None:
        return shape()
    if not isinstance(value, shape):
        raise CredentialsError(f"In the kubeconfig, `{name}` is not {_SHAPES[shape]}. Use the output of `{_FLATTEN}`.")
    return value


def _text(section: _Section, name: str) -> str:
    value = section.get(name)
    return str(value if type(value) is int else _field(section, name, str)).strip()


def _refuse_files(fields: _Section, other_context: str) -> None:
    if files := [name for name in ("certificate-authority", "client-certificate", "client-key") if fields.get(name)]:
        command = f"{_FLATTEN} --context {shlex.quote(other_context)}" if other_context else _FLATTEN
        raise CredentialsError(
            f"The kubeconfig points to files ({', '.join(files)}), which Pilotage does not read. "
            f"Run `{command}` to put them inline, and use its output."
        )


def _refuse_unsafe(cluster: _Section, user: _Section) -> None:
    if cluster.get("insecure-skip-tls-verify"):
        raise CredentialsError(
            "The kubeconfig sets insecure-skip-tls-verify, which would hand its credentials to whoever answers. Remove "
            "it and give certificate-authority-data, with tls-server-name if the certificate names another host."
        )
    for name, reason in _REFUSED_USER_FIELDS.items():
        if user.get(name):
            raise CredentialsError(f"The kubeconfig's user {reason}")
    if not any(user.get(name) for name in ("token", "client-certificate-data", "exec")):
        cause = "has only a password, which Kubernetes no longer accepts" if user.get("password") else "is empty"
        raise CredentialsError(f"The kubeconfig's user {cause}. {_USE_A_TOKEN}")


def _is_address(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        well_formed = bool(_HOST.fullmatch(parts.hostname or "")) and parts.port != 0
    except ValueError:
        return False
    return well_formed and parts.scheme in schemes and not re.search(r"[\s?#\\]", url)


def _server(cluster: _Section) -> str:
    server = _text(cluster, "server")
    if _is_address(server, "http"):
        raise CredentialsError(
            "The kubeconfig's server is plain http, which would send credentials and Secrets unencrypted. "
            "Give the API server's https address."
        )
    if not _is_address(server, "https") or "@" in server:
        raise CredentialsError("The kubeconfig's server is not an address such as https://host:6443. Correct it.")
    return server.rstrip("/")


def _tls_server_name(cluster: _Section) -> str:
    name = _text(cluster, "tls-server-name")
    if name and not _HOST.fullmatch(name):
        raise CredentialsError("The kubeconfig's tls-server-name is not a host name. Correct it.")
    return name


def _proxy_url(cluster: _Section) -> str:
    url = _text(cluster, "proxy-url")
    if url and not _is_address(url, "http", "https", "socks5"):
        raise CredentialsError("The kubeconfig's proxy-url is not an http, https or socks5 address. Correct it.")
    return url


def _secret_text(section: _Section, name: str) -> str:
    value = _text(section, name)
    if value in ("REDACTED", "DATA+OMITTED"):
        raise CredentialsError(f"kubectl left `{name}` out of this kubeconfig. Use the output of `{_FLATTEN}`.")
    return value


def _token(user: _Section) -> str:
    token = _secret_text(user, "token")
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise CredentialsError("The kubeconfig's token holds a space or a stray character. Copy it again, on one line.")
    return token


def _pem(section: _Section, name: str) -> str:
    try:
        return base64.b64decode("".join(_secret_text(section, name).split()), validate=True).decode("utf-8-sig")
    except ValueError:
        raise CredentialsError(f"In the kubeconfig, `{name}` is not PEM in base64. Copy it again, whole.") from None


def _plugin(user: _Section, cluster: _Section) -> ExecPlugin:
    section = _field(user, "exec", dict)
    if section.get("interactiveMode") == "Always":
        raise CredentialsError(f"The kubeconfig's exec plugin needs a person at a terminal. {_USE_A_TOKEN}")
    variables = [variable for variable in _field(section, "env", list) if isinstance(variable, dict)]
    plugin = ExecPlugin(
        api_version=_text(section, "apiVersion"),
        command=_text(section, "command"),
        args=tuple(map(str, _field(section, "args", list))),
        env={_text(variable, "name"): _text(variable, "value") for variable in variables},
        cluster_info=_cluster_info(cluster) if section.get("provideClusterInfo") else None,
    )
    plugin.allowed_program()
    return plugin


def _cluster_info(cluster: _Section) -> _Section:
    names = ("server", "tls-server-name", "certificate-authority-data", "proxy-url")
    info = {name: cluster[name] for name in names if cluster.get(name)}
    for extension in _field(cluster, "extensions", list):
        if dig(extension, "name") == "client.authentication.k8s.io/exec":
            info["config"] = extension.get("extension")
    return info
