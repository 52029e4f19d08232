apiVersion: v1
kind: ConfigMap
metadata:
  name: api
data:
  ALLOWED_ORIGIN: https://${domain}
  DATABASE_HOST: postgres
  REQUEST_TIMEOUT: 30s
