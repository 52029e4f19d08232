"""The ready-made rules. The parameters that each takes are part of the project's format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pilotage.policy.rules import images, pod_security
from pilotage.policy.rules.checks import Check, Checks, literal, none_of
from pilotage.project.schema.policy import PackParams

SIGNED_IMAGES = "signed-images"


@dataclass(frozen=True)
class PackEntry:
    """`example` is the YAML of a spec."""

    title: str
    description: str
    example: str
    build: Callable[[PackParams], Checks]


def _required_labels(params: PackParams) -> Checks:
    checks = (
        Check(
            f"object.metadata.?labels[?{literal(key)}].orValue('') != ''",
            f"The label {key} is missing or empty. Add it to metadata.labels.",
        )
        for key in dict.fromkeys(params.labels)
    )
    return Checks((), tuple(checks))


def _resource_requests(params: PackParams) -> Checks:
    """A limit counts, as the API server copies it to a missing request in a Pod, though not in a template."""

    def asks(holder: str, resource: str) -> str:
        return " || ".join(
            f"{holder}.?resources.?{key}[?{literal(resource)}].hasValue()" for key in ("requests", "limits")
        )

    checks = (
        none_of(
            "variables.containers",
            f"!({asks('c', resource)} || {asks('object.spec', resource)})",
            f"No {resource} is requested by {{}}. Set resources.requests.{resource}.",
        )
        for resource in dict.fromkeys(params.resources or ("cpu", "memory"))
    )
    # An ephemeral container cannot have resources.
    return Checks((("containers", "object.spec.containers + object.spec.?initContainers.orValue([])"),), tuple(checks))


_NOT_THE_SYSTEM = "match:\n  exclude_namespaces: [kube-system]\n"

PACK: Mapping[str, PackEntry] = {
    "pod-security-baseline": PackEntry(
        "Pod Security: baseline",
        "Pods are not privileged, and have no access to the host's namespaces, paths or ports.",
        f"pack: pod-security-baseline\n{_NOT_THE_SYSTEM}",
        lambda _: pod_security.BASELINE,
    ),
    "pod-security-restricted": PackEntry(
        "Pod Security: restricted",
        "Pods keep the baseline, do not run as root, drop all capabilities and have a seccomp profile.",
        f"pack: pod-security-restricted\n{_NOT_THE_SYSTEM}",
        lambda _: pod_security.RESTRICTED,
    ),
    "no-latest-tag": PackEntry(
        "No latest tag",
        "Each image has a digest, or a tag other than latest.",
        "pack: no-latest-tag\n",
        lambda _: images.NO_LATEST_TAG,
    ),
    "allowed-registries": PackEntry(
        "Allowed registries",
        "Each image comes from one of the listed registries.",
        "pack: allowed-registries\nparams:\n  registries:\n    - registry.k8s.io\n    - ghcr.io/example\n",
        lambda params: images.allowed_registries(params.registries),
    ),
    "required-labels": PackEntry(
        "Required labels",
        "Objects have a value for each of the listed labels.",
        "pack: required-labels\nmatch:\n  kinds: [Deployment]\nparams:\n  labels: [app.kubernetes.io/name]\n",
        _required_labels,
    ),
    "resource-requests": PackEntry(
        "Resource requests",
        "Each container requests the resources that it needs.",
        "pack: resource-requests\nparams:\n  resources: [cpu, memory]\n",
        _resource_requests,
    ),
    SIGNED_IMAGES: PackEntry(
        "Signed images",
        "Each image is signed by the given cosign key. This is checked in plans only.",
        "pack: signed-images\nparams:\n  registries: [ghcr.io/example]\n  public_key: |\n"
        "    -----BEGIN PUBLIC KEY-----\n    Paste cosign.pub in place of these three lines.\n"
        "    -----END PUBLIC KEY-----\n",
        lambda _: Checks(images.VARIABLES, ()),
    ),
}
