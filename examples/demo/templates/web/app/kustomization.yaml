apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: web
    includeSelectors: true
resources:
  - configmap.yaml
  - deployment.yaml
  - ingress.yaml
  - service.yaml
