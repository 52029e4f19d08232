// The module that Pepr serves. hygiene.py is the same for Pilotage. Run as `node hygiene.js PORT`.
const { Capability, PeprModule, a } = require("pepr");

const hygiene = new Capability({ name: "hygiene", description: "" });

hygiene
  .When(a.Deployment)
  .IsCreatedOrUpdated()
  .Mutate(request => {
    request.SetLabel("example.com/team", "shop");
  });

hygiene
  .When(a.Deployment)
  .IsCreatedOrUpdated()
  .Validate(request =>
    request.Raw.spec.template.spec.containers.some(each => each.securityContext?.privileged)
      ? request.Deny("privileged containers are not allowed")
      : request.Approve(),
  );

const pepr = { uuid: "benchmark", onError: "audit", webhookTimeout: 10, alwaysIgnore: { namespaces: [] } };

// Left to start by itself, Pepr listens on every interface.
new PeprModule({ description: "", pepr }, [hygiene], { deferStart: true }).start({
  port: Number(process.argv[2]),
  host: "127.0.0.1",
});
