"""Credentials for image registries. An input is `REGISTRY/username` or `REGISTRY/password`."""

import base64
from collections import defaultdict
from collections.abc import Collection, Mapping

from pydantic import Field

from pilotage.objects import canonical
from pilotage.secrets.extensions import Options
from pilotage.secrets.provider import Output, Provider
from pilotage.secrets.references import SecretError

KEY = ".dockerconfigjson"
LOGIN = ("username", "password")


class DockerOptions(Options):
    registry: str = Field(
        default="", pattern=r"^\S*$", title="Registry", description="Such as ghcr.io, for secrets that name none."
    )


class Docker(Provider[DockerOptions]):
    name = "docker"
    title = "Docker registries"
    options_model = DockerOptions
    usual_strategy = "imagePullSecret"
    pools = True
    secret_type = "kubernetes.io/dockerconfigjson"
    optional = ("registry", *LOGIN)

    def input_for(self, secret: str, fills: str) -> str | None:
        registry, _, part = (fills or secret).rpartition("/")
        if part in LOGIN:
            return _at(registry or self.options.registry, part)
        return super().input_for(secret, fills)

    def inputs_in(self, given: Mapping[str, bytes]) -> dict[str, bytes]:
        registry = _text(given.get("registry", b"")).strip() or self.options.registry
        return {_at(registry, part): given[part] for part in LOGIN if part in given}

    def keys_for(self, inputs: Collection[str]) -> list[str]:
        return [KEY]

    def build(self, inputs: Mapping[str, bytes]) -> Output:
        logins: defaultdict[str, dict[str, str]] = defaultdict(dict)
        unnamed = _text(inputs.get("registry", b"")).strip()
        for name in inputs.keys() - {"registry"}:
            registry, _, part = name.rpartition("/")
            login = logins[registry or unnamed]
            if part in login:
                raise SecretError(f"One registry is given its {part} twice. Remove one of the two.")
            login[part] = _text(inputs[name])
        if "" in logins:
            raise SecretError("A login has no registry. Set the provider's `registry`, or add one to the value.")
        if not logins or not all(login.get(part) for login in logins.values() for part in LOGIN):
            raise SecretError("A registry's username or password is missing or empty. Give each registry both.")
        for login in logins.values():
            if ":" in login["username"]:
                raise SecretError("A username has a colon, which registries take for its end. Use another account.")
            login["auth"] = base64.b64encode(f"{login['username']}:{login['password']}".encode()).decode()
        return Output({KEY: canonical({"auths": logins})})


def _at(registry: str, part: str) -> str:
    return f"{registry}/{part}" if registry else part


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise SecretError("A registry, username or password is not UTF-8 text. Correct it in the store.") from None
