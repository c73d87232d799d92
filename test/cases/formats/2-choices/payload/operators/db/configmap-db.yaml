apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "10"
  labels:
    bindata.dev/installation: stored
  name: db
  namespace: stored
data:
  tag: "2"
