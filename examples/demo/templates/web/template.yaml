apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: web
spec:
  versions:
    - name: nginx_version
      default: 1.27.3
      constraint: ^1.27
      registry:
        image: nginx
  kustomizations:
    - name: app
      path: ./app
      namespace:
        default: frontend
      depends_on:
        - api/app
      substitutions:
        - name: replicas
          default: "1"
          as: number
        - name: domain
        - name: cache_seconds
          default: "300"
