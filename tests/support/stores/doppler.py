"""Doppler's API, as its reference describes it."""

import re
import secrets
from collections import defaultdict

from tests.support.stores.fake import Fake


class FakeDoppler(Fake):
    """`secrets["project/config"]` is a dict of names and text. `only` holds the token to one config."""

    def __init__(self):
        super().__init__()
        self.token = f"dp.sa.{secrets.token_hex(20)}"
        self.secrets = defaultdict(dict)
        self.restricted = set()
        self.only = None

    @property
    def config(self):
        return {"token": self.token, "url": self.url}

    def error(self, status, message):
        return status, {"messages": [message], "success": False}

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return self.error(401, "Invalid Auth token")
        query, places = request.query, [place.split("/") for place in sorted(self.secrets)]
        match request.path:
            case "/v3/me":
                return 200, {"name": "pilotage", "workplace": {"name": "Acme", "slug": "acme"}, "success": True}
            case "/v3/projects":
                return _page("projects", [{"slug": slug, "name": slug.title()} for slug in dict(places)], query)
            case "/v3/configs":
                return _page("configs", [{"name": name} for slug, name in places if slug == query["project"]], query)
            case "/v3/configs/config/secrets" | "/v3/configs/config/secrets/names":
                return self._config(request)
        return self.error(404, "Not found")

    def _config(self, request):
        named = [request.query.get(part) for part in ("project", "config")]
        place = "/".join(named) if all(named) else self.only
        if not place:
            return self.error(400, "You must specify a project")
        if self.only not in (None, place):
            return self.error(400, "This token does not have access to requested config")
        if place not in self.secrets:
            return self.error(404, "Could not find requested config")
        project, config = place.split("/")
        added = {"DOPPLER_PROJECT": project, "DOPPLER_CONFIG": config, "DOPPLER_ENVIRONMENT": config}
        values = self.secrets[place] | added
        if request.path.endswith("/names"):
            return 200, {"names": list(values), "success": True}
        return 200, {"secrets": {name: self._secret(name, values) for name in values}, "success": True}

    def _secret(self, name, values):
        raw = None if name in self.restricted else values[name]
        computed = raw and re.sub(r"\$\{(\w+)\}", lambda match: values.get(match[1], match[0]), raw)
        visibility = "restricted" if name in self.restricted else None if raw is None else "masked"
        return {
            "raw": raw,
            "computed": computed,
            "note": "",
            "rawVisibility": visibility,
            "computedVisibility": visibility,
        }


def _page(kind, items, query):
    page, size = int(query.get("page", 1)), int(query.get("per_page", 20))
    return 200, {kind: items[(page - 1) * size : page * size], "page": page, "success": True}
