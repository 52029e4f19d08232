"""A Secret of any other type."""

from collections.abc import Mapping

from pydantic import Field

from pilotage.secrets.extensions import Options
from pilotage.secrets.mapping import SecretKey
from pilotage.secrets.provider import Provider
from pilotage.secrets.references import SecretError


class CustomOptions(Options):
    secret_type: str = Field(
        pattern=r"^[!-~]+$", max_length=253, title="Secret type", description="Such as example.com/api-token."
    )
    allowed_keys: list[SecretKey] = Field(
        default=[], title="Allowed keys", description="The only keys that the Secret may have. If empty, any."
    )


class Custom(Provider[CustomOptions]):
    name = "custom"
    title = "Custom type"
    options_model = CustomOptions

    def __init__(self, options: CustomOptions) -> None:
        super().__init__(options)
        self.secret_type, self.optional = options.secret_type, tuple(options.allowed_keys)

    def inputs_in(self, given: Mapping[str, bytes]) -> dict[str, bytes]:
        if self.inputs and given.keys() - self.inputs:
            raise SecretError(f"It has a key other than {', '.join(self.inputs)}. Allow that key, or remove it.")
        return dict(given)
