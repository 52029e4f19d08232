apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: api
    includeSelectors: true
resources:
  - configmap.yaml
  - deployment.yaml
  - disruptionbudget.yaml
  - service.yaml
  - serviceaccount.yaml
