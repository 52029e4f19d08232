"""Reading request bodies."""

import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


def load_json(text: str | bytes) -> Any:
    """A number with a fraction stays text, so that the version `1.10` keeps its zero."""
    try:
        return json.loads(text, parse_float=str)
    except json.JSONDecodeError as error:
        raise ParseError(f"This is not valid JSON: {error}.") from None
    except (ValueError, RecursionError):
        raise ParseError("This JSON is not UTF-8, is nested too deeply or holds too long a number.") from None


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = load_json(stream.read())
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        return body


class Negotiation(DefaultContentNegotiation):
    """Each route has one form of answer, whatever the client prefers, and says which forms of body it takes."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        if parser := super().select_parser(request, parsers):
            return parser
        taken = " or ".join(each.media_type for each in parsers)
        raise UnsupportedMediaType("", f"This route takes a body with the Content-Type {taken}.")

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
