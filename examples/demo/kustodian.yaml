# A small web application on two clusters: a database, an API that needs it, and a web front end that needs the API.
apiVersion: kustodian.io/v1
kind: Project
metadata:
  name: demo
