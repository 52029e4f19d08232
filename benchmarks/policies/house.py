"""Seven capabilities for the plan benchmark: two mutate, and five validate."""

from pilotage.policy import Capability, Request

team = Capability("team")
pull_policy = Capability("pull-policy")
host_network = Capability("host-network")
privileged = Capability("privileged")
node_ports = Capability("node-ports")
passwords = Capability("passwords")
pull_secrets = Capability("pull-secrets")


@team.when("Deployment").created_or_updated().mutate
def label_team(request: Request) -> None:
    request.set_label("example.com/team", "shop")


@pull_policy.when("Pod").created().mutate
def pull_always(request: Request) -> None:
    for container in request.containers():
        container["imagePullPolicy"] = "Always"


@host_network.when("Pod").created().validate
def no_host_network(request: Request) -> None:
    if request.object["spec"].get("hostNetwork"):
        request.deny("hostNetwork is not allowed")


@privileged.when("Pod").created().validate
def not_privileged(request: Request) -> None:
    if any(each.get("securityContext", {}).get("privileged") for each in request.containers()):
        request.deny("No container may be privileged")


@node_ports.when("Service").created_or_updated().validate
def no_node_ports(request: Request) -> None:
    if request.object["spec"].get("type") == "NodePort":
        request.deny("Use an Ingress")


@passwords.when("ConfigMap").created_or_updated().validate
def no_passwords(request: Request) -> None:
    if any("password" in key.lower() for key in request.object.get("data", {})):
        request.deny("Passwords belong in Secrets")


@pull_secrets.when("ServiceAccount").created_or_updated().validate
def few_pull_secrets(request: Request) -> None:
    if len(request.object.get("imagePullSecrets", ())) > 1:
        request.deny("One pull secret is enough")
