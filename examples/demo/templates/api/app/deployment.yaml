apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: ${replicas}
  template:
    spec:
      serviceAccountName: api
      containers:
        - name: api
          image: registry.example.com/demo/api:${api_version}
          env:
            - name: LOG_LEVEL
              value: ${log_level}
          envFrom:
            - configMapRef: {name: api}
            - prefix: DATABASE_
              secretRef: {name: postgres}
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
