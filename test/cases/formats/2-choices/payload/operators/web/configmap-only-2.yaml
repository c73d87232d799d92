apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "30"
  labels:
    bindata.dev/installation: stored
  name: only-2
  namespace: stored
data: {}
