"""The ConfigMaps and Secrets that a module's pods read."""

import base64
import json
import re
from collections.abc import Iterator, Mapping

from pilotage.objects import Manifest, dig
from pilotage.policy.assets.credentials import Credentials
from pilotage.policy.assets.names import Names
from pilotage.policy.kinds import PolicyError
from pilotage.policy.modes import Modes

MAX_CODE_BYTES = 2**20
MODES_FILE = "modes.json"
TOKEN_KEY = "token"

_PATH = re.compile(r"(?=.{1,253}$)(\w[-\w]*/)*\w[-\w.]*", re.ASCII)


def key_of(path: str) -> str:
    """A ConfigMap's key cannot hold a slash."""
    return path.replace("/", ".")


def config_maps(names: Names, code: Mapping[str, str], entry: str, modes: Modes) -> Iterator[Manifest]:
    """Code is no Secret, so that a plan shows how it changes."""
    _check_code(code, entry)
    yield names.namespaced("v1", "ConfigMap", "code", data={key_of(path): code[path] for path in sorted(code)})
    text = json.dumps(modes.as_json(), indent=2, sort_keys=True) + "\n"
    yield names.namespaced("v1", "ConfigMap", "modes", data={MODES_FILE: text})


def secrets(names: Names, credentials: Credentials) -> Iterator[Manifest]:
    yield _secret(names, "token", "Opaque", {TOKEN_KEY: credentials.token})
    yield _secret(names, "tls", "kubernetes.io/tls", {"tls.crt": credentials.certificate, "tls.key": credentials.key})
    if config := credentials.docker_config:
        _check_docker_config(config)
        yield _secret(names, "pull", "kubernetes.io/dockerconfigjson", {".dockerconfigjson": config})


def _secret(names: Names, part: str, kind: str, values: dict[str, str]) -> Manifest:
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    return names.namespaced("v1", "Secret", part, type=kind, data=data)


def _check_code(code: Mapping[str, str], entry: str) -> None:
    if entry not in code:
        raise PolicyError(f"The module's files do not include {entry}. Add it, or name the one that is the module.")
    keys = [key_of(path) for path in code]
    for path in code:
        if not _PATH.fullmatch(path) or keys.count(key_of(path)) > 1:
            raise PolicyError(f"A pod cannot be given the file '{path}'. Name it with ASCII letters, digits, _ and -.")
    if (size := sum(len(path) + len(text.encode()) for path, text in code.items())) > MAX_CODE_BYTES:
        raise PolicyError(
            f"The module's code is {size:,} bytes, and a ConfigMap holds 1 MiB. "
            "Install its libraries and data in an image that is built on Pilotage's."
        )


def _check_docker_config(text: str) -> None:
    try:
        logins = dig(json.loads(text), "auths")
    except ValueError:
        logins = None
    if not (isinstance(logins, dict) and any(logins.values())):
        raise PolicyError(
            "The Docker config must be JSON with a login under `auths`: a cluster cannot use a credential helper. "
            "Give the name of an existing pull secret, or a file with the login in it."
        )
