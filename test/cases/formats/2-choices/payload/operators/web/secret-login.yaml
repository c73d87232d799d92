apiVersion: v1
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "30"
  labels:
    bindata.dev/installation: stored
  name: login
  namespace: stored
data:
  password: ZXhhbXBsZQ==
