# These values guard nothing. They are here to show that plans and pages mask a Secret.
apiVersion: v1
kind: Secret
metadata:
  name: postgres
stringData:
  username: app
  password: not-a-real-password
