apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: bindata
    bindata.dev/installation: example
  name: example-bindata
  namespace: example-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: bindata
      bindata.dev/installation: example
  template:
    metadata:
      annotations:
        bindata.dev/payload-digest: "758b48e9156cb4f44bd335163da54c31f6d4d881361b25b6622b94f9fff011b4"
      labels:
        app.kubernetes.io/name: bindata
        bindata.dev/installation: example
    spec:
      containers:
      - args:
        - controller
        - --listen
        - ":8081"
        env:
        - name: MALLOC_MMAP_THRESHOLD_
          value: "65536"
        image: registry.example.com/example-init:1.0.0
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: http
          timeoutSeconds: 10
        name: controller
        ports:
        - containerPort: 8081
          name: http
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          timeoutSeconds: 10
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 20m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: example-bindata
