"""An SSH private key, and the hosts that it trusts."""

from collections.abc import Mapping

from pilotage.secrets.extensions import Options
from pilotage.secrets.provider import Output, Provider
from pilotage.secrets.references import SecretError

KEY = "ssh-privatekey"


class Ssh(Provider[Options]):
    name = "ssh"
    title = "SSH key"
    secret_type = "kubernetes.io/ssh-auth"
    required = (KEY,)
    optional = ("known_hosts",)

    def build(self, inputs: Mapping[str, bytes]) -> Output:
        if not inputs[KEY].strip():
            raise SecretError(f"`{KEY}` is empty. Put the private key in the store.")
        return super().build(inputs)
