"""The module that Pilotage serves. hygiene.js is the same for Pepr."""

from pilotage.policy import Capability, Request, Settings

settings = Settings(on_error="audit", log_level="warning")
hygiene = Capability("hygiene")
deployments = hygiene.when("Deployment").created_or_updated()


@deployments.mutate
def label_team(request: Request) -> None:
    request.set_label("example.com/team", "shop")


@deployments.validate
def no_privilege(request: Request) -> None:
    containers = request.object["spec"]["template"]["spec"]["containers"]
    if any(each.get("securityContext", {}).get("privileged") for each in containers):
        request.deny("privileged containers are not allowed")
