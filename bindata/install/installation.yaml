apiVersion: bindata.dev/v1alpha1
kind: Installation
metadata:
  annotations:
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true,Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    bindata.dev/installation: example
  name: example
spec:
  payloadDigest: "758b48e9156cb4f44bd335163da54c31f6d4d881361b25b6622b94f9fff011b4"
