apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,SkipDryRunOnMissingResource=true
    argocd.argoproj.io/sync-wave: "29"
  labels:
    bindata.dev/installation: example
  name: shop-operator-service-cert
  namespace: example-system
spec:
  commonName: shop-operator-service.example-system.svc
  dnsNames:
  - shop-operator-service.example-system.svc
  - shop-operator-service.example-system.svc.cluster.local
  duration: 17520h
  issuerRef:
    kind: Issuer
    name: example-serving-ca
  secretName: shop-operator-service-cert
