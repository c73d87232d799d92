apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "30"
  labels:
    bindata.dev/installation: example
  name: shop-operator
  namespace: example-system
spec:
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: shop-operator
  template:
    metadata:
      annotations:
        bindata.dev/certificate-issuer: Issuer/example-serving-ca
        olm.operatorNamespace: example-system
        olm.targetNamespaces: ""
      labels:
        app.kubernetes.io/name: shop-operator
    spec:
      containers:
      - image: registry.example.com/shop-operator:v2.0.1
        name: manager
        ports:
        - containerPort: 9443
          name: webhook
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - mountPath: /tmp/k8s-webhook-server/serving-certs
          name: webhook-cert
          readOnly: true
        - mountPath: /apiserver.local.config/certificates
          name: apiservice-cert
          readOnly: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: shop-operator
      volumes:
      - name: webhook-cert
        secret:
          secretName: shop-operator-service-cert
      - name: apiservice-cert
        secret:
          items:
          - key: tls.crt
            path: apiserver.crt
          - key: tls.key
            path: apiserver.key
          secretName: shop-operator-service-cert
