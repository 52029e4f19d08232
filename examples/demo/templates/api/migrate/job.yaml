# A folder with no kustomization.yaml means all its YAML files.
# A Job cannot be changed once it exists, so each version has a Job of its own.
apiVersion: batch/v1
kind: Job
metadata:
  name: api-migrate-${api_version//./-}
  labels:
    app.kubernetes.io/name: api-migrate
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/demo/api:${api_version}
          args: [migrate]
          env:
            - name: DATABASE_HOST
              value: postgres
          envFrom:
            - prefix: DATABASE_
              secretRef: {name: postgres}
