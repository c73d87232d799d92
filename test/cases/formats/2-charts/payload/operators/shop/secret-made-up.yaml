apiVersion: v1
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "10"
    bindata.dev/generated: "{\"keys\":{\"password\":[{\"value\":\"made-up/password\"}]},\"values\":{\"made-up/password\":{\"length\":16,\"make\":\"letters\"}}}"
  labels:
    bindata.dev/installation: stored
  name: made-up
  namespace: stored
