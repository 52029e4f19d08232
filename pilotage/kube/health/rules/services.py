"""Services, and the kinds that extend the API."""

from pilotage.kube.health.rules import rule
from pilotage.kube.health.status import condition, explain
from pilotage.kube.health.verdict import HEALTHY, Health
from pilotage.objects import CRD, Manifest, dig


@rule("", "Service")
def service(manifest: Manifest) -> Health:
    """As in Flux, an address is not waited for: a cluster with no load balancer would never give one."""
    if dig(manifest, "spec", "type") == "LoadBalancer" and not dig(manifest, "status", "loadBalancer", "ingress"):
        return Health("healthy", "No external address yet")
    return HEALTHY


@rule(*CRD)
def custom_resource_definition(manifest: Manifest) -> Health:
    if (names := condition(manifest, "NamesAccepted")).is_false:
        return Health("failed", explain("Its names were refused", names.message))
    return HEALTHY if condition(manifest, "Established").is_true else Health("progressing", "Not established yet")


@rule("apiregistration.k8s.io", "APIService")
def api_service(manifest: Manifest) -> Health:
    available = condition(manifest, "Available")
    return HEALTHY if available.is_true else Health("progressing", explain("Not available", available.message))
