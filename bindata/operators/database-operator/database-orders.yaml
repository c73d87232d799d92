apiVersion: example.com/v1
kind: Database
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,Prune=false,Delete=false,SkipDryRunOnMissingResource=true
    argocd.argoproj.io/sync-wave: "12"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    bindata.dev/installation: example
  name: orders
  namespace: example-system
spec:
  replicas: 3
  storage: 10Gi
