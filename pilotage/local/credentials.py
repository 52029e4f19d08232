"""Credentials for the commands that need no server: those in a file of our own, then Docker's."""

import os
from pathlib import Path

import yaml
from pydantic import Base64Str, BaseModel, ValidationError

from pilotage import kyaml
from pilotage.errors import PilotageError
from pilotage.remote.access import Access
from pilotage.remote.credentials import Credential, Location
from pilotage.secrets.references import parse

SETTING = "PILOTAGE_CREDENTIALS"


class _DockerLogin(BaseModel):
    auth: Base64Str = ""


class _DockerConfig(BaseModel):
    auths: dict[str, _DockerLogin] = {}


def local_access() -> Access:
    return Access((*_our_own(), *_dockers()))


def _our_own() -> list[Credential]:
    if not (name := os.environ.get(SETTING)):
        return []
    try:
        content = Path(name).expanduser().read_bytes()
        kyaml.documents(content)
    except OSError as error:
        raise PilotageError(f"{name}, which {SETTING} names, cannot be read ({error.strerror}).") from None
    except kyaml.YamlError as error:
        raise PilotageError(f"{name}, {error}") from None
    # With no types, so that a password of digits stays as it is typed.
    listed = next(yaml.load_all(content, yaml.CBaseLoader), None) or []
    if not (isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
        raise PilotageError(f"{name} must be a list of credentials, each with a dash and an `address`.")
    return [
        parse(Credential, each, f"Credential {number} of {name} is not valid") for number, each in enumerate(listed, 1)
    ]


def _dockers() -> list[Credential]:
    """Only what `docker login` wrote into the file itself: no credential helper is run."""
    path = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker") / "config.json"
    try:
        logins = _DockerConfig.model_validate_json(path.read_text("utf-8-sig")).auths
        pairs = {Location.of(address): login.auth.partition(":") for address, login in logins.items()}
        return [
            Credential(address=f"{at.host}:{at.port or 443}", name=f"in {path}", username=user, password=password)
            for at, (user, _, password) in pairs.items()
            if password
        ]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, ValidationError):
        raise PilotageError(f"{path} cannot be read as Docker's settings. Mend it, or set DOCKER_CONFIG.") from None
