"""What the callbacks said of one request, in the form that the API server takes."""

import base64
from dataclasses import dataclass, field

import orjson

from pilotage.objects import Manifest
from pilotage.policy.request import Denial

MAX_WARNING_CHARACTERS = 4096


@dataclass
class Response:
    denials: list[Denial] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _audited: dict[str, list[str]] = field(default_factory=dict)

    def audit(self, policy: str, remarks: list[str]) -> None:
        if remarks:
            self._audited.setdefault(policy, []).extend(remarks)

    def response(self, uid: str, patch: list[Manifest]) -> Manifest:
        response: Manifest = {"uid": uid, "allowed": not self.denials}
        if self.denials:
            message = _joined([each.message for each in self.denials])
            response["status"] = {"code": self.denials[0].code, "message": message}
        if patch:
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(orjson.dumps(patch)).decode()}
        if self.warnings:
            response["warnings"] = _within_limit(self.warnings)
        if self._audited:
            response["auditAnnotations"] = {policy: _joined(remarks) for policy, remarks in self._audited.items()}
        return response


def _joined(messages: list[str]) -> str:
    return "; ".join(dict.fromkeys(messages)).encode(errors="replace").decode()


def _within_limit(warnings: list[str]) -> list[str]:
    """The API server passes on only so much, and drops a warning that holds a control character."""
    kept, left = [], MAX_WARNING_CHARACTERS
    for warning in dict.fromkeys(warnings):
        if left > 0:
            kept.append(" ".join("".join(each if each.isprintable() else " " for each in warning).split())[:left])
            left -= len(kept[-1])
    return kept
