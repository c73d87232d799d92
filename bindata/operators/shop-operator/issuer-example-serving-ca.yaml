apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,SkipDryRunOnMissingResource=true
    argocd.argoproj.io/sync-wave: "29"
  labels:
    bindata.dev/installation: example
  name: example-serving-ca
  namespace: example-system
spec:
  ca:
    secretName: example-serving-ca
