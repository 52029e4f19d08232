apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: api
spec:
  versions:
    - name: api_version
      default: 2.4.1
      constraint: ^2
      registry:
        image: registry.example.com/demo/api
  kustomizations:
    # The schema is migrated once the database is healthy, and the API rolls out once that has finished.
    - name: migrate
      path: ./migrate
      namespace:
        default: backend
      depends_on:
        - database/postgres
    - name: app
      path: ./app
      namespace:
        default: backend
      depends_on:
        - migrate
      substitutions:
        - name: replicas
          default: "1"
          as: number
        - name: log_level
          default: info
        - name: domain
