apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,SkipDryRunOnMissingResource=true
    argocd.argoproj.io/sync-wave: "29"
  labels:
    bindata.dev/installation: example
  name: example-serving-ca
  namespace: example-system
spec:
  commonName: example serving CA
  duration: 87600h
  isCA: true
  issuerRef:
    kind: Issuer
    name: example-selfsigned
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
    size: 256
  secretName: example-serving-ca
