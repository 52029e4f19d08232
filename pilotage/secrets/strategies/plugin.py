"""An action of a strategy that another package adds."""

from collections.abc import Sequence

from pydantic import Field

from pilotage.secrets.extensions import Options
from pilotage.secrets.references import SecretError
from pilotage.secrets.strategy import Delivery, Strategy, make_strategy
from pilotage.secrets.workloads import Target


class PluginOptions(Options):
    strategy: str = Field(title="Strategy", description="The name under which a package registers it.")
    action: str = Field(title="Action", description="One of that strategy's actions.")
    args: list[str] = Field(default=[], title="Arguments", description="What the action is called with.")


class Plugin(Strategy[PluginOptions]):
    name = "plugin"
    title = "Action of a plug-in"
    options_model = PluginOptions

    def __init__(self, options: PluginOptions) -> None:
        super().__init__(options)
        self._called = make_strategy(options.strategy, {})
        if options.action not in (actions := self._called.actions):
            advice = f"Choose one of {', '.join(actions)}." if actions else "Use it as the strategy itself."
            raise SecretError(f"The strategy `{options.strategy}` has no action `{options.action}`. {advice}")

    def keys_used(self, delivery: Delivery) -> Sequence[str] | None:
        return self._called.keys_used(delivery)

    def apply(self, delivery: Delivery, target: Target) -> None:
        self._called.call(self.options.action, self.options.args, delivery, target)
