"""An Opaque Secret: any keys, each with its value byte for byte."""

from pilotage.secrets.extensions import Options
from pilotage.secrets.provider import Provider


class Opaque(Provider[Options]):
    name = "opaque"
    title = "Opaque"
    usual_strategy = "env"
