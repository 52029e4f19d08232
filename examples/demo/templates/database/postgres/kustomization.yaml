apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: postgres
    includeSelectors: true
resources:
  - secret.yaml
  - service.yaml
  - statefulset.yaml
