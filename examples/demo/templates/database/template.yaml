apiVersion: kustodian.io/v1
kind: Template
metadata:
  name: database
spec:
  versions:
    - name: postgres_version
      default: "17.2"
      constraint: ^17
      registry:
        image: postgres
  kustomizations:
    - name: postgres
      path: ./postgres
      namespace:
        default: backend
      substitutions:
        - name: max_connections
          default: "100"
