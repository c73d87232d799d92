apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "6"
    kustomize.toolkit.fluxcd.io/force: enabled
  labels:
    bindata.dev/installation: stored
  name: migrate
  namespace: stored
spec:
  backoffLimit: 0
  template:
    spec:
      containers:
      - image: registry.example.com/migrate:1
        name: work
      restartPolicy: Never
