"""What can go wrong between Pilotage and a cluster, each told as a cause and a next step.

`UnreachableError` and `UnauthorizedError` are about the whole cluster, so they are not `ApiError`s: code that excuses
the server's answer about one object cannot swallow them by accident.
"""

import re
from typing import Any

from pilotage.errors import PilotageError
from pilotage.secrets.masking import MASK

# A server that cannot reach a policy's webhook quotes its address.
_WEBHOOK_TOKEN = re.compile(r"(?:(?<=/mutate/)|(?<=/validate/))[0-9a-f]{64}")
_ADMISSION_RULE = re.compile(r"""(?:^|: )(?:admission webhook|ValidatingAdmissionPolicy) ["']([\w.-]+)["']""")
_RBAC_REFUSAL = re.compile(
    r'User "(?P<user>.+?)" cannot (?P<verb>\w+) resource "(?P<resource>[^"]+)" in API group "(?P<group>[^"]*)"'
    r'(?: in the namespace "(?P<namespace>[^"]+)")?'
)
_PASSING = re.compile("failed calling webhook|etcdserver: (request timed out|leader changed|no leader|too many)")
_NEXT_STEPS = {
    429: "The cluster is overloaded; try again later.",
    502: "Check the load balancer or proxy in front of the cluster, then try again.",
    503: "Check that the API server and its API services are running, then try again.",
    504: "The cluster took too long; try again later.",
}


class CredentialsError(PilotageError):
    """A kubeconfig or service account that cannot be used."""


class KubeError(PilotageError):
    """A request to a cluster that failed."""


class UnreachableError(KubeError):
    """No Kubernetes API answered."""


class SilentWatchError(UnreachableError):
    """A watch brought nothing, not even a bookmark, for longer than it may."""


class UnauthorizedError(KubeError):
    """The cluster did not accept the credentials, or none could be had."""


class ApiError(KubeError):
    """The cluster's refusal of one request, made from its `Status` object.

    The server quotes what it was sent. With `confidential`, str() therefore names the fields at fault and leaves the
    server's words out; `server_message` and `causes` always hold them, and are not for showing.
    """

    def __init__(self, status: int, body: dict[str, Any], *, confidential: bool = False) -> None:
        self.status = status
        self.reason: str = body.get("reason") or ""
        self.server_message: str = _WEBHOOK_TOKEN.sub(MASK, body.get("message") or "")
        self.details: dict[str, Any] = body.get("details") or {}
        self.causes: list[dict[str, str]] = self.details.get("causes") or []
        super().__init__(self._explain(confidential))

    @property
    def is_outage(self) -> bool:
        """Whether it tells of the cluster's state, and nothing of the request."""
        return self.status in _NEXT_STEPS

    def _explain(self, confidential: bool) -> str:
        answer = f"The cluster answered {self.status} {self.reason}".rstrip()
        if self.is_outage:
            said = "" if confidential or not self.server_message else f": {self.server_message.rstrip('.')}"
            return f"{answer}{said}. {_NEXT_STEPS[self.status]}"
        if confidential and self.status not in (404, 409):
            fields = ", ".join(sorted({cause["field"] for cause in self.causes if cause.get("field")}))
            about = f" about {fields}" if fields else ""
            if rule := _ADMISSION_RULE.search(self.server_message):
                about += f", by the admission rule {rule[1]}"
            return f"{answer}{about}. Its words are left out, as they may quote a secret; check the object's manifest."
        return f"{answer}: {self.server_message}" if self.server_message else f"{answer}."


class ForbiddenError(ApiError):
    """A 403: a missing right, or else a refusal by a quota or an admission rule."""

    @property
    def lacks_right(self) -> bool:
        return _RBAC_REFUSAL.search(self.server_message) is not None

    def _explain(self, confidential: bool) -> str:
        refusal = _RBAC_REFUSAL.search(self.server_message)
        if refusal is None:
            return super()._explain(confidential)
        user, verb, resource, group, namespace = refusal.groups()
        where = f'in the namespace "{namespace}"' if namespace else "across the cluster"
        binding = "RoleBinding" if namespace else "ClusterRoleBinding"
        return (
            f'The user "{user}" may not {verb} {resource}{f".{group}" if group else ""} {where}. '
            f"Grant that right with a {binding}, or give the cluster credentials that have it."
        )


def will_pass(error: Exception) -> bool:
    """Whether trying again later can help, as when a server restarts or a webhook's pods are not up yet."""
    if isinstance(error, ApiError):
        if error.status == 500:  # After a timeout of etcd's, the write may even have landed.
            return error.reason == "ServerTimeout" or _PASSING.search(error.server_message) is not None
        return error.is_outage
    return isinstance(error, UnreachableError)
