"""Every key of the Secret as an environment variable."""

from pydantic import Field

from pilotage.objects import Manifest, dig
from pilotage.secrets.extensions import Options
from pilotage.secrets.strategies.env import VARIABLE
from pilotage.secrets.strategy import Delivery, Strategy
from pilotage.secrets.workloads import Target


class EnvFromOptions(Options):
    prefix: str = Field(
        default="", pattern=rf"^({VARIABLE})?$", title="Prefix", description="Goes before each key, such as DB_."
    )


class EnvFrom(Strategy[EnvFromOptions]):
    name = "envFrom"
    title = "All keys as environment variables"
    options_model = EnvFromOptions

    def apply(self, delivery: Delivery, target: Target) -> None:
        entry: Manifest = {"secretRef": {"name": delivery.secret_name}}
        if self.options.prefix:
            entry["prefix"] = self.options.prefix
        what = f"envFrom for `{delivery.secret_name}`"
        target.add(target.container, "envFrom", entry, lambda each: dig(each, "secretRef", "name"), what)
