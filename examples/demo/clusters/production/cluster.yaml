apiVersion: kustodian.io/v1
kind: Cluster
metadata:
  name: production
  environment: production
  region: eu-west
  description: Serves customers.
spec:
  values:
    domain: example.com
  templates:
    - name: database
      values:
        max_connections: 300
    - name: api
      values:
        replicas: 3
      scheduling:
        resources:
          requests:
            cpu: 500m
    - name: web
      values:
        replicas: 2
