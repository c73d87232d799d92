apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "20"
  labels:
    bindata.dev/installation: stored
  name: spare
  namespace: stored
data: {}
