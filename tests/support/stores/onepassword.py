"""The API of a 1Password Connect server, as its reference describes it."""

import base64
import re
import secrets

from tests.support.stores.fake import Fake


def new_id():
    return base64.b32encode(secrets.token_bytes(17)).decode().lower()[:26]


class FakeConnect(Fake):
    def __init__(self):
        super().__init__()
        self.token = f"eyJ.{secrets.token_hex(20)}"
        self.vaults = {}
        self.items = []
        self._files = {}

    @property
    def config(self):
        return {"token": self.token, "url": self.url}

    def put(self, path, fields):
        """Add or replace the item `vault/title`. A name is `label` or `section/label`, and bytes make a file."""
        name, title = path.split("/", 1)
        vault = {"id": self.vaults.setdefault(name, new_id())}
        self.items = [each for each in self.items if (each["vault"], each["title"]) != (vault, title)]
        item = {"id": new_id(), "title": title, "vault": vault, "category": "LOGIN", "version": 1}
        sections = {}
        for name, value in fields.items():
            section, _, label = name.rpartition("/")
            entry = {"id": new_id()} | ({"section": {"id": sections.setdefault(section, new_id())}} if section else {})
            if isinstance(value, bytes):
                link = f"/v1/vaults/{vault['id']}/items/{item['id']}/files/{entry['id']}/content"
                self._files[link] = value
                item.setdefault("files", []).append(entry | {"name": label, "size": len(value), "content_path": link})
            else:
                entry |= {"label": label, "type": "CONCEALED"} | ({"value": value} if value else {})
                item.setdefault("fields", []).append(entry)
        if sections:
            item["sections"] = [{"id": identifier, "label": label} for label, identifier in sections.items()]
        self.items.append(item)
        return item

    def error(self, status, message):
        return status, {"status": status, "message": message}

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return self.error(401, "Invalid token signature")
        if request.path in self._files:
            return 200, self._files[request.path], {"Content-Type": "application/octet-stream"}
        if request.path == "/v1/vaults":
            return 200, [{"id": identifier, "name": name} for name, identifier in self.vaults.items()]
        match = re.fullmatch(r"/v1/vaults/([a-z0-9]{26})/items(?:/([a-z0-9]{26}))?", request.path)
        if not match:
            return self.error(400, "Invalid UUID")
        if match[1] not in self.vaults.values():
            return self.error(403, "Vault is not in scope")
        items = {each["id"]: each for each in self.items if each["vault"]["id"] == match[1]}
        if not match[2]:
            return 200, [{key: each[key] for key in ("id", "title", "vault", "category")} for each in items.values()]
        return (200, items[match[2]]) if match[2] in items else self.error(404, "item not found")
