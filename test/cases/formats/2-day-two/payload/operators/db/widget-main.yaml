apiVersion: stored.example.com/v1
kind: Widget
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,Prune=false,Delete=false,SkipDryRunOnMissingResource=true
    argocd.argoproj.io/sync-wave: "12"
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    bindata.dev/installation: stored
  name: main
  namespace: stored
spec:
  size: 1
