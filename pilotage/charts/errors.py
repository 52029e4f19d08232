from pilotage.errors import PilotageError


class ChartError(PilotageError):
    """A chart cannot be had, or does not render."""


class ValuesError(ChartError):
    """Values break the chart's schema. `places` has the path of each fault, if helm gave them."""

    def __init__(self, message: str, places: list[tuple[str, ...]]) -> None:
        super().__init__(message)
        self.places = places
