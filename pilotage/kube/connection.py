"""Testing a connection: which cluster this is, who we are there, and what we may not do."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from pilotage.kube.client import KubeClient
from pilotage.kube.discovery import NAMESPACES
from pilotage.kube.errors import ApiError, ForbiddenError, UnreachableError
from pilotage.kube.tls import fingerprint
from pilotage.objects import dig

_MANAGE = ("get", "list", "create", "patch", "delete")


class _Need(NamedTuple):
    group: str
    resource: str
    verbs: tuple[str, ...]
    namespaced: bool = True


# What most projects need. A plan names any other right that its own objects turn out to lack.
_NEEDS = (
    _Need("", "namespaces", _MANAGE, namespaced=False),
    _Need("apiextensions.k8s.io", "customresourcedefinitions", _MANAGE, namespaced=False),
    _Need("", "configmaps", _MANAGE),
    _Need("", "secrets", _MANAGE),
    _Need("", "services", _MANAGE),
    _Need("", "serviceaccounts", _MANAGE),
    _Need("", "persistentvolumeclaims", _MANAGE),
    _Need("apps", "deployments", _MANAGE),
    _Need("apps", "statefulsets", _MANAGE),
    _Need("apps", "daemonsets", _MANAGE),
    _Need("batch", "jobs", _MANAGE),
    _Need("batch", "cronjobs", _MANAGE),
    _Need("networking.k8s.io", "ingresses", _MANAGE),
    _Need("apps", "replicasets", ("list",)),
    _Need("autoscaling", "horizontalpodautoscalers", ("list",)),
    _Need("", "pods", ("list",)),
    _Need("", "pods/log", ("get",)),
    _Need("", "events", ("list",)),
)


@dataclass(frozen=True)
class Identity:
    """What tells one cluster from another, whatever its address."""

    uid: str
    """Of the namespace kube-system; empty where we may not read it."""
    ca: str
    """A digest of the certificate authority or, where the system's authorities are trusted, of the address."""

    def matches(self, other: "Identity") -> bool:
        return self.uid == other.uid if self.uid and other.uid else self.ca == other.ca


@dataclass(frozen=True)
class Connection:
    version: str
    user: str
    identity: Identity
    missing_rights: list[str]


def probe(client: KubeClient) -> Connection:
    """Test a connection. Nothing is stored in the cluster: the reviews that are posted are questions."""
    return Connection(_version(client), _user(client), identify(client), _missing_rights(client))


def identify(client: KubeClient) -> Identity:
    try:
        uid = dig(client.get(NAMESPACES, "", "kube-system"), "metadata", "uid") or ""
        if not uid:  # Under a mistyped path the right server answers 404 to everything, as if it were empty.
            _version(client)
    except ForbiddenError:
        uid = ""
    credentials = client.credentials
    ca = fingerprint(credentials.ca) if credentials.ca else hashlib.sha256(credentials.server.encode()).hexdigest()
    return Identity(uid, ca)


def _version(client: KubeClient) -> str:
    try:
        version = client.request("GET", "/version").get("gitVersion")
    except ApiError as error:
        if error.status != 404:
            raise
        version = None
    if not isinstance(version, str):
        raise UnreachableError(f"There is no Kubernetes API at {client.credentials.server}. Check the address.")
    return version


def _user(client: KubeClient) -> str:
    """Return our name in the cluster, or nothing where it will not say, as before Kubernetes 1.28."""
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    try:
        answer = client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body=review)
    except ApiError as error:
        if error.status in (403, 404):
            return ""
        raise
    return dig(answer, "status", "userInfo", "username") or ""


def _missing_rights(client: KubeClient) -> list[str]:
    """Ask right by right, since a review of all rules is incomplete under the authorizers of GKE and AKS."""
    if _may(client, "*", _Need("*", "*", ()), ""):
        return []
    questions = [(need, verb) for need in _NEEDS for verb in need.verbs]
    namespace = client.credentials.namespace
    answers = client.map(lambda question: _may(client, question[1], question[0], namespace), questions)
    denied: dict[_Need, list[str]] = {}
    for (need, verb), allowed in zip(questions, answers, strict=True):
        if not allowed:
            denied.setdefault(need, []).append(verb)
    return [_describe(need, verbs, namespace) for need, verbs in denied.items()]


def _may(client: KubeClient, verb: str, need: _Need, namespace: str) -> bool:
    resource, _, subresource = need.resource.partition("/")
    attributes = {"verb": verb, "group": need.group, "resource": resource, "subresource": subresource}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectAccessReview",
        "spec": {"resourceAttributes": attributes | {"namespace": namespace if need.namespaced else ""}},
    }
    answer = client.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body=review)
    return dig(answer, "status", "allowed") is True


def _describe(need: _Need, verbs: list[str], namespace: str) -> str:
    right = f"{', '.join(verbs)} {need.resource}{f'.{need.group}' if need.group else ''}"
    if not need.namespaced:
        return right
    return f"{right} in the namespace {namespace}" if namespace else f"{right} in all namespaces"
