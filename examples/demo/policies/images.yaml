apiVersion: kustodian.io/v1
kind: Policy
metadata:
  name: no-latest
spec:
  pack: no-latest-tag
