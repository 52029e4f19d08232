apiVersion: v1
kind: ServiceAccount
metadata:
  name: api
automountServiceAccountToken: false
