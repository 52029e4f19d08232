"""A user name and a password."""

from pilotage.secrets.extensions import Options
from pilotage.secrets.provider import Provider


class BasicAuth(Provider[Options]):
    name = "basic-auth"
    title = "Basic authentication"
    secret_type = "kubernetes.io/basic-auth"
    required = ("username", "password")
