apiVersion: kustodian.io/v1
kind: Policy
metadata:
  name: liveness
spec:
  description: A database that hangs is restarted.
  mode: warn
  match:
    kinds: [StatefulSet]
  validations:
    - expression: object.spec.template.spec.containers.all(c, has(c.livenessProbe))
      message: Give each container a livenessProbe, so that one that hangs is restarted.
