apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: staging
  environment: staging
  region: eu-west
  description: Where each release is tried first.
spec:
  values:
    domain: staging.example.com
  templates:
    - name: database
    - name: api
      values:
        api_version: 2.5.0
        log_level: debug
    - name: web
